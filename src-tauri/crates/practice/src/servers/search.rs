//! Searches a small help centre.

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{ServerHandler, schemars, tool, tool_handler, tool_router};
use serde::Deserialize;
use serde_json::json;

/// The word that finds each article, its title and its text.
const ARTICLES: [(&str, &str, &str); 3] = [
    (
        "return",
        "Returns",
        "You can return an item within 30 days of delivery. Postage is $4.95.",
    ),
    (
        "deliver",
        "Delivery",
        "Standard delivery takes 3 to 5 working days.",
    ),
    (
        "warranty",
        "Warranty",
        "Electronics carry a warranty of 24 months.",
    ),
];

#[derive(Clone)]
pub struct Search;

#[derive(Deserialize, schemars::JsonSchema)]
struct Query {
    query: String,
}

#[tool_router]
impl Search {
    #[tool(
        description = "Search the help centre.",
        annotations(read_only_hint = true)
    )]
    fn search_articles(&self, Parameters(Query { query }): Parameters<Query>) -> String {
        let query = query.to_lowercase();
        let articles: Vec<_> = ARTICLES
            .into_iter()
            .filter(|(word, ..)| query.contains(word))
            .map(|(_, title, text)| json!({"title": title, "text": text}))
            .collect();
        json!({"articles": articles}).to_string()
    }
}

#[tool_handler(name = "practice-search")]
impl ServerHandler for Search {}
