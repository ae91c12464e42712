//! A serializer that writes the skeleton and the parts in one pass.
//!
//! Serde tells it which strings are the program's own (field and variant names) and which are
//! data. So a field that someone adds later is private until `classes` says otherwise.

use drillbook_core::entry::is_withheld;
use serde::Serialize;
use serde::ser::{self, Error as _};
use serde_json::Error;

use super::classes::{Class, classify};
use super::people::is_role;
use super::{Part, Screen};
use crate::key::{salt, to_hex};

type Done = Result<(), Error>;

pub struct Split {
    pub topic: String,
    pub skeleton: String,
    pub parts: [Option<String>; 5],
    /// What people wrote freely: titles, hypotheses and notes.
    pub free_text: Vec<String>,
    /// A text that would have been public mentions a person.
    pub mentions_someone: bool,
}

pub fn split(event: &impl Serialize, screen: &mut Screen) -> Result<Split, Error> {
    let mut splitter = Splitter::new(screen);
    event.serialize(&mut splitter)?;
    // Prose may mention a name or host that comes later in the same event.
    if splitter.learned {
        splitter = Splitter::new(screen);
        event.serialize(&mut splitter)?;
    }
    let text = |bytes| String::from_utf8(bytes).expect("JSON is UTF-8");
    let parts = splitter.parts.map(|mut texts| {
        (!texts.is_empty()).then(|| {
            texts.push(b']');
            text(texts)
        })
    });
    Ok(Split {
        topic: splitter.topic,
        skeleton: text(splitter.skeleton),
        parts,
        free_text: splitter.free_text,
        mentions_someone: splitter.mentions_someone,
    })
}

struct Splitter<'s> {
    skeleton: Vec<u8>,
    parts: [Vec<u8>; 5],
    topic: String,
    kind: String,
    /// Field and variant names. A map adds `key` or `*`; a list adds nothing.
    path: Vec<&'static str>,
    /// What ends each open list or object, and the length of `path` outside it.
    open: Vec<(&'static str, usize)>,
    screen: &'s mut Screen,
    learned: bool,
    free_text: Vec<String>,
    mentions_someone: bool,
}

impl<'s> Splitter<'s> {
    fn new(screen: &'s mut Screen) -> Self {
        let (parts, topic, kind, path, open) = Default::default();
        let skeleton = Vec::with_capacity(512);
        Self {
            skeleton,
            parts,
            topic,
            kind,
            path,
            open,
            screen,
            learned: false,
            free_text: Vec::new(),
            mentions_someone: false,
        }
    }

    fn plain(&mut self, value: &(impl Serialize + ?Sized)) -> Done {
        serde_json::to_writer(&mut self.skeleton, value)
    }

    fn text(&mut self, text: &str) -> Done {
        match self.path[..] {
            ["topic"] => self.topic = text.into(),
            ["kind"] => self.kind = text.into(),
            _ => {}
        }
        let class = classify(&self.topic, &self.kind, &self.path, text);
        if matches!(
            class,
            Class::Prose | Class::Owner | Class::Private(Part::Notes)
        ) {
            self.free_text.push(text.into());
        }
        // In lower case an owner is most often a team, whose name titles may use.
        if matches!(class, Class::Owner) && text.contains(char::is_uppercase) {
            self.learned |= self.screen.learn(Part::Names, text);
        }
        let has_name = matches!(class, Class::Prose | Class::Label | Class::Owner)
            && !is_withheld(text)
            && self.screen.people.is_mentioned_in(text);
        self.mentions_someone |= has_name;
        let part = match class {
            Class::Private(part) => {
                self.learned |= self.screen.learn(part, text);
                Some(part)
            }
            _ if text.contains(" withheld]") => Some(Part::Other),
            Class::Owner if !is_role(text) => Some(Part::Names),
            Class::Prose | Class::Owner => self.screen.part_for(text),
            Class::Label => has_name.then_some(Part::Names),
            Class::Dependency => {
                self.learned |= self.screen.people.learn_thing(text);
                None
            }
            Class::Ruling => self.screen.part_for_ruling(text),
            Class::Public => None,
        };
        let Some(part) = part else {
            return self.plain(text);
        };
        self.skeleton.extend(part.placeholder().as_bytes());
        let texts = &mut self.parts[part as usize];
        texts.reserve(text.len() + text.len() / 8 + 256);
        if texts.is_empty() {
            let salt = to_hex(&salt());
            texts.extend([b"[\"", salt.as_bytes(), b"\""].concat());
        }
        texts.push(b',');
        serde_json::to_writer(texts, text)
    }

    fn begin(&mut self, variant: Option<&'static str>, list: bool) -> Result<&mut Self, Error> {
        let endings = if list { ["]", "]}"] } else { ["}", "}}"] };
        self.open
            .push((endings[usize::from(variant.is_some())], self.path.len()));
        if let Some(variant) = variant {
            self.skeleton.push(b'{');
            self.plain(variant)?;
            self.skeleton.push(b':');
            self.path.push(variant);
        }
        self.skeleton.push(if list { b'[' } else { b'{' });
        Ok(self)
    }

    fn separate(&mut self) {
        if !matches!(self.skeleton.last(), Some(b'[' | b'{')) {
            self.skeleton.push(b',');
        }
    }

    fn under(&mut self, name: &'static str, value: &(impl Serialize + ?Sized)) -> Done {
        self.path.push(name);
        value.serialize(&mut *self)?;
        self.path.pop();
        Ok(())
    }

    fn field(&mut self, name: &'static str, value: &(impl Serialize + ?Sized)) -> Done {
        self.separate();
        self.plain(name)?;
        self.skeleton.push(b':');
        self.under(name, value)
    }

    fn close(&mut self) -> Done {
        let (ending, depth) = self
            .open
            .pop()
            .ok_or_else(|| Error::custom("nothing is open"))?;
        self.skeleton.extend(ending.as_bytes());
        self.path.truncate(depth);
        Ok(())
    }
}

macro_rules! plain_values {
    ($($method:ident: $type:ty),*) => {$(
        fn $method(self, value: $type) -> Done {
            self.plain(&value)
        }
    )*};
}

type Name = &'static str;

#[rustfmt::skip]
impl ser::Serializer for &mut Splitter<'_> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    plain_values!(
        serialize_bool: bool, serialize_f32: f32, serialize_f64: f64,
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64,
        serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64
    );

    fn serialize_str(self, text: &str) -> Done { self.text(text) }
    fn serialize_char(self, letter: char) -> Done { self.text(&letter.to_string()) }
    fn serialize_bytes(self, _: &[u8]) -> Done { Err(Error::custom("events hold no raw bytes")) }
    fn serialize_none(self) -> Done { self.plain(&()) }
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done { value.serialize(self) }
    fn serialize_unit(self) -> Done { self.plain(&()) }
    fn serialize_unit_struct(self, _: Name) -> Done { self.plain(&()) }
    fn serialize_unit_variant(self, _: Name, _: u32, variant: Name) -> Done { self.plain(variant) }
    fn serialize_seq(self, _: Option<usize>) -> Result<Self, Error> { self.begin(None, true) }
    fn serialize_tuple(self, _: usize) -> Result<Self, Error> { self.begin(None, true) }
    fn serialize_map(self, _: Option<usize>) -> Result<Self, Error> { self.begin(None, false) }
    fn serialize_struct(self, _: Name, _: usize) -> Result<Self, Error> { self.begin(None, false) }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Done {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self, _: Name, _: u32, variant: Name, value: &T,
    ) -> Done {
        self.begin(None, false)?.field(variant, value)?;
        self.close()
    }

    fn serialize_tuple_struct(self, _: Name, _: usize) -> Result<Self, Error> {
        self.begin(None, true)
    }

    fn serialize_tuple_variant(self, _: Name, _: u32, name: Name, _: usize) -> Result<Self, Error> {
        self.begin(Some(name), true)
    }

    fn serialize_struct_variant(self, _: Name, _: u32, name: Name, _: usize) -> Result<Self, Error> {
        self.begin(Some(name), false)
    }
}

macro_rules! compounds {
    (lists: $($list:ident::$method:ident),*; objects: $($object:ident),*) => {
        $(impl ser::$list for &mut Splitter<'_> {
            type Ok = ();
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
                self.separate();
                value.serialize(&mut **self)
            }

            fn end(self) -> Done {
                self.close()
            }
        })*
        $(impl ser::$object for &mut Splitter<'_> {
            type Ok = ();
            type Error = Error;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: Name, value: &T) -> Done {
                self.field(name, value)
            }

            fn end(self) -> Done {
                self.close()
            }
        })*
    };
}

compounds!(
    lists: SerializeSeq::serialize_element, SerializeTuple::serialize_element,
        SerializeTupleStruct::serialize_field, SerializeTupleVariant::serialize_field;
    objects: SerializeStruct, SerializeStructVariant
);

impl ser::SerializeMap for &mut Splitter<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Done {
        self.separate();
        let start = self.skeleton.len();
        self.under("key", key)?;
        if self.skeleton[start] != b'"' {
            self.skeleton.insert(start, b'"');
            self.skeleton.push(b'"');
        }
        self.skeleton.push(b':');
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.under("*", value)
    }

    fn end(self) -> Done {
        self.close()
    }
}
