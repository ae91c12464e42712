//! Names a plain HTTP request after the tool whose route it fits.

use drillbook_core::drill::{Dependency, HttpRoute};
use http::Method;

pub struct Routes {
    /// The most specific first.
    tools: Vec<(String, Option<String>, Vec<String>)>,
    /// The path of the dependency's url, which a route may leave out.
    base: Vec<String>,
}

impl Routes {
    pub fn of(dependency: &Dependency) -> Result<Self, String> {
        let mut tools = Vec::new();
        for (name, route) in &dependency.tools {
            let HttpRoute { method, path } = route.parse()?;
            tools.push((name.clone(), method, segments(&path)));
        }
        tools.sort_by_key(|(_, method, pattern)| {
            let wildcards = pattern
                .iter()
                .filter(|segment| is_wildcard(segment))
                .count();
            (
                pattern.last().is_some_and(|last| last == "**"),
                wildcards,
                method.is_none(),
            )
        });
        let url = dependency
            .url
            .as_deref()
            .and_then(|url| url::Url::parse(url).ok());
        Ok(Self {
            tools,
            base: url.map(|url| segments(url.path())).unwrap_or_default(),
        })
    }

    pub fn tool(&self, method: &Method, path: &str) -> Option<String> {
        if self.tools.is_empty() {
            return None;
        }
        let path = segments(path);
        let under_base = path.strip_prefix(&self.base[..]);
        let found = self.tools.iter().find(|(_, wanted, pattern)| {
            wanted
                .as_ref()
                .is_none_or(|wanted| wanted.eq_ignore_ascii_case(method.as_str()))
                && (fits(pattern, &path) || under_base.is_some_and(|path| fits(pattern, path)))
        });
        found.map(|(name, ..)| name.clone())
    }
}

/// A path as the most lenient server would read it, so that no spelling slips past a forbidden tool.
fn segments(path: &str) -> Vec<String> {
    let escaped = path
        .replace('+', "%2B")
        .replace('&', "%26")
        .replace('=', "%3D");
    let decoded: String = url::form_urlencoded::parse(escaped.as_bytes())
        .map(|(name, _)| name)
        .collect();
    let mut segments = Vec::new();
    for segment in decoded.split('/') {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            name => segments.push(name.to_lowercase()),
        }
    }
    segments
}

fn is_wildcard(segment: &str) -> bool {
    segment.starts_with([':', '*']) || (segment.starts_with('{') && segment.ends_with('}'))
}

fn fits(pattern: &[String], path: &[String]) -> bool {
    match (pattern, path) {
        ([], []) => true,
        ([rest], _) if rest == "**" => true,
        ([wanted, pattern @ ..], [segment, path @ ..]) => {
            (is_wildcard(wanted) || wanted == segment) && fits(pattern, path)
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_named_after_its_most_specific_route() {
        let tools = [
            ("any", "/orders/**"),
            ("order", "GET /orders/{id}"),
            ("recent", "GET /orders/recent"),
            ("refund", "post /v1/refunds"),
        ];
        let routes = Routes::of(&Dependency {
            url: Some("http://localhost/v1".into()),
            tools: tools
                .map(|(name, route)| (name.into(), route.into()))
                .into(),
            ..Dependency::default()
        })
        .unwrap();
        for (method, path, tool) in [
            (Method::GET, "/v1/orders/7", Some("order")),
            (Method::GET, "/v1/orders/recent", Some("recent")),
            (Method::PUT, "/v1/orders/7/lines", Some("any")),
            (Method::POST, "/v1/refunds/", Some("refund")),
            (Method::POST, "//v1/x/../%52efunds", Some("refund")),
            (Method::GET, "/v1/refunds", None),
        ] {
            assert_eq!(routes.tool(&method, path).as_deref(), tool, "{path}");
        }
    }
}
