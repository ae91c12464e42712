//! The commands' types, written as TypeScript for the window.

use std::any::type_name;
use std::collections::{BTreeMap, BTreeSet};

use ts_rs::{Config, TS, TypeVisitor};

use super::table;

pub(super) struct Declarations {
    config: Config,
    visited: BTreeSet<&'static str>,
    by_name: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if !self.visited.insert(type_name::<T>()) {
            return;
        }
        if T::output_path().is_some() {
            let name = T::ident(&self.config);
            let text = format!(
                "{}export {}",
                T::docs().unwrap_or_default(),
                T::decl(&self.config)
            );
            let earlier = self.by_name.insert(name.clone(), text.clone());
            assert!(
                earlier.is_none_or(|earlier| earlier == text),
                "two types are named {name}; give {} a #[ts(rename)]",
                type_name::<T>()
            );
        }
        T::visit_dependencies(self);
        T::visit_generics(self);
    }
}

pub(super) fn signature<I: TS + 'static, O: TS + 'static>(types: &mut Declarations) -> String {
    types.visit::<I>();
    types.visit::<O>();
    format!(
        "{{ input: {}; output: {} }}",
        I::name(&types.config),
        O::name(&types.config)
    )
}

/// The text of `ui/src/generated/api.ts`.
pub fn typescript() -> String {
    let mut types = Declarations {
        config: Config::new().with_large_int("number"),
        visited: BTreeSet::new(),
        by_name: BTreeMap::new(),
    };
    types.visit::<crate::Error>();
    let commands: String = table()
        .values()
        .map(|command| format!("  {}: {};\n", command.name, (command.signature)(&mut types)))
        .collect();
    let types = types.by_name.into_values().collect::<Vec<_>>().join("\n\n");
    format!(
        "// Written by scripts/api-types. Do not edit.\n\nexport type Commands = {{\n{commands}}};\n\n{types}\n"
    )
}
