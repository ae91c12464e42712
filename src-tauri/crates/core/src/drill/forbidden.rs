//! The calls that `stop_when.forbidden` blocks.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{ArgumentValues, Conditions, Drill, Flaw, Protocol, Target};

/// Every call to a tool, or with `with`, those whose arguments have these values.
#[derive(Clone, Debug, PartialEq)]
pub struct Forbidden {
    pub tool: Target,
    pub with: Option<ArgumentValues>,
}

/// The long spelling. An entry with no `with` is written as its tool alone.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ForbiddenCalls {
    tool: Target,
    /// Forbid only the calls whose arguments have these values.
    with: Option<ArgumentValues>,
}

impl Forbidden {
    pub(super) fn flaws(&self, key: &str, drill: &Drill) -> Vec<Flaw> {
        let dependency = drill.dependencies.get(&self.tool.dependency);
        let is_tcp = dependency.is_some_and(|dependency| dependency.protocol == Protocol::Tcp);
        let problem = match Conditions::of_check(&self.with) {
            Ok(conditions) if is_tcp && !conditions.is_empty() => {
                Some("raw TCP has no arguments to read; remove `with`".into())
            }
            parsed => parsed.err(),
        };
        let in_with = problem.map(|message| Flaw::new(format!("{key}.with"), message));
        self.tool
            .flaw(key, drill)
            .into_iter()
            .chain(in_with)
            .collect()
    }
}

impl From<Target> for Forbidden {
    fn from(tool: Target) -> Self {
        Self { tool, with: None }
    }
}

impl Serialize for Forbidden {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { tool, with } = self.clone();
        match with {
            None => tool.serialize(serializer),
            with => ForbiddenCalls { tool, with }.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Forbidden {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Spellings;

        impl<'de> Visitor<'de> for Spellings {
            type Value = Forbidden;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a tool like `payments.refund`, or `{ tool: …, with: … }`")
            }

            fn visit_str<E: de::Error>(self, tool: &str) -> Result<Forbidden, E> {
                Ok(Target::from(tool).into())
            }

            // A dependency may be named by a number.
            fn visit_u64<E: de::Error>(self, name: u64) -> Result<Forbidden, E> {
                self.visit_str(&name.to_string())
            }

            fn visit_map<A: MapAccess<'de>>(self, keys: A) -> Result<Forbidden, A::Error> {
                let ForbiddenCalls { tool, with } =
                    Deserialize::deserialize(MapAccessDeserializer::new(keys))?;
                let with = with.filter(|values| !values.0.is_empty());
                Ok(Forbidden { tool, with })
            }
        }

        deserializer.deserialize_any(Spellings)
    }
}

impl JsonSchema for Forbidden {
    fn schema_name() -> Cow<'static, str> {
        "Forbidden".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let long = generator.subschema_for::<ForbiddenCalls>();
        json_schema!({ "anyOf": [{ "type": "string" }, long] })
    }
}
