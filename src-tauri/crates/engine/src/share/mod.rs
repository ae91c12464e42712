//! Keeps the record safe, and takes it to other people: files, a site, a server, a post.

mod export;
mod keep;
mod post;
mod publish;
mod settings;
mod standing;
mod team;
mod view;

pub use drillbook_store::{Disclosure, Merged, Part, Recomputed, Verification};
pub use export::*;
pub use keep::*;
pub use post::*;
pub use publish::*;
pub use settings::*;
pub use team::*;

commands!(
    get_sharing,
    export_record,
    verify_record,
    import_record,
    list_keys,
    trust_key,
    distrust_key,
    set_sync,
    sync_record,
    sync_if_due,
    preview_site,
    preview_file,
    publish_site,
    set_post_target,
    draft_post,
    send_post,
    backup_record,
    restore_record,
    prune_record,
);
