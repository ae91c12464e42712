//! Reads typed values from the tree, taking each scalar as whatever its field expects.

use std::fmt::Display;

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Unexpected, Visitor};

use super::{Field, Mistake, Node, Position, Value};
use crate::suggest::did_you_mean;

type Result<T> = std::result::Result<T, Mistake>;

pub(crate) fn read<T: DeserializeOwned>(node: &Node) -> Result<T> {
    placed(node.at, T::deserialize(node))
}

/// Keywords match whatever their letter case, and with `-`, `_` or a space between words.
pub(crate) fn same_word(typed: &str, keyword: &str) -> bool {
    fn letters(word: &str) -> impl Iterator<Item = char> {
        word.chars()
            .filter(|c| !"-_ ".contains(*c))
            .map(|c| c.to_ascii_lowercase())
    }
    letters(typed).eq(letters(keyword))
}

fn keyword<'a>(typed: &'a str, keywords: &[&'a str]) -> StrDeserializer<'a, Mistake> {
    StrDeserializer::new(
        keywords
            .iter()
            .find(|keyword| same_word(typed, keyword))
            .unwrap_or(&typed),
    )
}

/// The innermost value that an error passes through gives it its position.
fn placed<T>(at: Position, result: Result<T>) -> Result<T> {
    result.map_err(|mistake| Mistake {
        at: mistake.at.or(Some(at)),
        ..mistake
    })
}

impl de::Error for Mistake {
    fn custom<T: Display>(message: T) -> Self {
        Self {
            at: None,
            message: message.to_string(),
        }
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        Self::custom(format!(
            "`{key}` is not a key here; {}",
            did_you_mean(key, known)
        ))
    }

    fn unknown_variant(word: &str, known: &'static [&'static str]) -> Self {
        Self::custom(format!(
            "`{word}` is not known here; {}",
            did_you_mean(word, known)
        ))
    }

    fn missing_field(key: &'static str) -> Self {
        Self::custom(format!("`{key}` is missing; add it here"))
    }

    fn duplicate_field(key: &'static str) -> Self {
        Self::custom(format!("`{key}` is repeated in another spelling; keep one"))
    }

    fn invalid_value(found: Unexpected, _: &dyn de::Expected) -> Self {
        Self::custom(format!("{found} is out of range here"))
    }
}

impl Node {
    fn expected(&self, wanted: &str) -> Mistake {
        let found = match &self.value {
            Value::Scalar { .. } if self.is_null() => "nothing".into(),
            Value::Scalar { text, .. } => {
                format!("`{}`", text.chars().take(60).collect::<String>())
            }
            Value::List(_) => "a list".into(),
            Value::Map(_) => "keys and values (put quotes around text that holds `: `)".into(),
        };
        Mistake::new(self.at, format!("expected {wanted}, but found {found}"))
    }

    fn text(&self, wanted: &str) -> Result<&str> {
        match &self.value {
            Value::Scalar { text, .. } => Ok(text),
            _ => Err(self.expected(wanted)),
        }
    }

    fn entries<'a>(&'a self, keywords: &'a [&'a str]) -> Result<Entries<'a>> {
        if !self.is_null() && !matches!(self.value, Value::Map(_)) {
            return Err(self.expected("keys and values, like `key: value`"));
        }
        Ok(Entries {
            fields: self.fields(),
            keywords,
        })
    }
}

/// `1000`, `1,000` or `1_000`, but not `1,5`.
fn whole_number(text: &str) -> Option<i64> {
    let text = text.trim().trim_end_matches(".0");
    let grouped = text.split([',', '_']).skip(1).all(|group| group.len() == 3);
    text.replace([',', '_'], "")
        .parse()
        .ok()
        .filter(|_| grouped)
}

macro_rules! same_as {
    ($target:ident: $($method:ident)+) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            self.$target(visitor)
        }
    )+};
}

impl<'de> de::Deserializer<'de> for &Node {
    type Error = Mistake;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match &self.value {
            Value::List(_) => self.deserialize_seq(visitor),
            Value::Map(_) => self.deserialize_map(visitor),
            Value::Scalar { .. } if self.is_null() => visitor.visit_unit(),
            Value::Scalar { text, plain: false } => visitor.visit_str(text),
            // JSON's rules, so that `007` and `no` stay text.
            Value::Scalar { text, .. } => match serde_json::from_str(&text.to_lowercase()) {
                Ok(json @ (serde_json::Value::Bool(_) | serde_json::Value::Number(_))) => {
                    json.deserialize_any(visitor).map_err(de::Error::custom)
                }
                _ => visitor.visit_str(text),
            },
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        const WANTED: &str = "`true` or `false`";
        match self.text(WANTED)?.trim().to_lowercase().as_str() {
            "true" | "yes" | "on" => visitor.visit_bool(true),
            "false" | "no" | "off" => visitor.visit_bool(false),
            _ => Err(self.expected(WANTED)),
        }
    }

    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        const WANTED: &str = "a whole number";
        visitor.visit_i64(whole_number(self.text(WANTED)?).ok_or_else(|| self.expected(WANTED))?)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        const WANTED: &str = "a number, like `0.3`";
        let text = self.text(WANTED)?.trim();
        let (digits, scale) = text
            .strip_suffix('%')
            .map_or((text, 1.0), |percent| (percent.trim(), 100.0));
        match digits.parse::<f64>() {
            Ok(number) if number.is_finite() => visitor.visit_f64(number / scale),
            _ => Err(self.expected(WANTED)),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_str(self.text("text")?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.is_null() {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    /// One value stands for a list of one.
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(Items(self.items()))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_map(self.entries(&[])?)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_map(self.entries(keys)?)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        choices: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let nothing = Node {
            at: self.at,
            value: Value::Scalar {
                text: "".into(),
                plain: true,
            },
        };
        let (word, details) = match (&self.value, self.fields()) {
            (Value::Scalar { text, .. }, _) => (text, &nothing),
            (_, [only]) => (&only.key, &only.node),
            (_, [first, second, ..]) => {
                let (first, key) = (&first.key, &second.key);
                let message = format!("indent `{key}` under `{first}`, or start it with `- `");
                return Err(Mistake::new(second.at, message));
            }
            _ => return Err(self.expected(&format!("one of `{}`", choices.join("`, `")))),
        };
        visitor.visit_enum(Choice {
            word: keyword(word, choices),
            details,
        })
    }

    same_as!(deserialize_i64: deserialize_i8 deserialize_i16 deserialize_i32);
    same_as!(deserialize_i64: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    same_as!(deserialize_f64: deserialize_f32);
    same_as!(deserialize_str: deserialize_string deserialize_char deserialize_identifier);
    serde::forward_to_deserialize_any!(bytes byte_buf unit unit_struct tuple tuple_struct ignored_any);
}

struct Items<'a>(&'a [Node]);

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Mistake;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        self.0
            .split_off_first()
            .map(|item| placed(item.at, seed.deserialize(item)))
            .transpose()
    }
}

struct Entries<'a> {
    fields: &'a [Field],
    keywords: &'a [&'a str],
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Mistake;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        let key = |field: &Field| {
            placed(
                field.at,
                seed.deserialize(keyword(&field.key, self.keywords)),
            )
        };
        self.fields.first().map(key).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        let field = self
            .fields
            .split_off_first()
            .expect("serde asks for a key before its value");
        // What a block lacks is shown at its key, and not at whatever comes first in it.
        let at = if matches!(field.node.value, Value::Map(_)) {
            field.at
        } else {
            field.node.at
        };
        placed(at, seed.deserialize(&field.node))
    }
}

struct Choice<'a> {
    word: StrDeserializer<'a, Mistake>,
    details: &'a Node,
}

impl<'de, 'a> de::EnumAccess<'de> for Choice<'a> {
    type Error = Mistake;
    type Variant = &'a Node;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, &'a Node)> {
        Ok((seed.deserialize(self.word)?, self.details))
    }
}

impl<'de> de::VariantAccess<'de> for &Node {
    type Error = Mistake;

    fn unit_variant(self) -> Result<()> {
        match self.entries(&[]) {
            Ok(Entries { fields: [], .. }) => Ok(()),
            _ => Err(self.expected("nothing more")),
        }
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        de::Deserializer::deserialize_seq(self, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, keys: &[&str], visitor: V) -> Result<V::Value> {
        visitor.visit_map(self.entries(keys)?)
    }
}
