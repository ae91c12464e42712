//! Model APIs. Each file in `providers` knows one API's shapes; the rest is common to all.

mod api;
mod asked;
mod background;
mod content;
mod draft;
mod form;
mod parsed_request;
pub mod providers;
mod reader;
mod said;
mod stream;

pub use api::{Api, Endpoint};
pub use asked::{Asked, CarriedResult};
pub use background::Background;
pub use form::ModelForm;
pub use parsed_request::ParsedRequest;
pub use reader::ModelReader;
pub use said::{Said, ToolCall};
pub use stream::{ServerSentEvents, StreamFormat};
