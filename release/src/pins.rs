//! For each kind of public item, the lines that stop compiling when it is removed or changed.
//! Each such line is a "pin".

use std::collections::HashSet;

use rustdoc_types::{
    Attribute, Crate, Enum, Function, GenericBound, GenericParamDefKind, Generics, Id, Impl, Item,
    ItemEnum, ItemKind, Struct, StructKind, Trait, Type, VariantKind,
};

use crate::names::{Names, exports, name};
use crate::syntax::{Scope, Syntax, angled, arguments, list};

/// Traits that rustdoc lists, and that users cannot rely on. All but `Drop` are unstable.
const UNUSABLE: [&str; 5] =
    ["Drop", "Freeze", "StructuralPartialEq", "TrivialClone", "UnsafeUnpin"];

/// The source of the module that pins one crate.
pub fn module(krate: &Crate, names: &Names) -> String {
    let mut pins = Pins {
        syntax: Syntax { krate, names, this: "Self", elided: None },
        seen: HashSet::new(),
        text: "//! Written by scripts/pin-release. Do not edit.\n".into(),
    };
    for (path, id) in exports(krate) {
        pins.text.push('\n');
        pins.item(&path, id);
    }
    pins.text
}

struct Pins<'a> {
    syntax: Syntax<'a>,
    /// The impls that are pinned. rustdoc lists one under its trait and under each of its types.
    seen: HashSet<Id>,
    text: String,
}

impl<'a> Pins<'a> {
    fn line(&mut self, line: &str) {
        self.text += line;
        self.text.push('\n');
    }

    /// A function in a scope of its own. `head` is what goes before its generic parameters.
    fn pin(&mut self, head: &str, scope: &Scope, signature: &str, body: &str) {
        let (parameters, clause) = (scope.parameters(), scope.clause());
        self.line(&format!(
            "const _: () = {{ {head}{parameters}{signature}{clause} {{ {body} }} }};"
        ));
    }

    /// Pins that `subject` meets `bounds`.
    fn meets(&mut self, scope: &Scope, subject: &str, bounds: &str) {
        let signature = format!("(it: Box<{subject}>) -> Box<impl ?Sized + {bounds}>");
        self.pin("fn implements", scope, &signature, "it");
    }

    fn get(&self, id: &Id) -> &'a Item {
        &self.syntax.krate.index[id]
    }

    fn item(&mut self, path: &str, id: Id) {
        let Syntax { krate, names, .. } = self.syntax;
        if krate.paths[&id].kind == ItemKind::Module {
            // Plain `use` would settle for a function of the same name.
            return self.line(&format!("use {path}::{{self as _}};"));
        }
        self.line(&format!("use {path} as _;"));
        let Some(item) = krate.index.get(&id).filter(|item| item.crate_id == 0) else { return };
        let first = names.public(krate, id).expect("it is exported");
        match &item.inner {
            ItemEnum::Function(function) => {
                self.function(self.syntax, &Scope::default(), path, name(item), function);
            }
            ItemEnum::Constant { type_, .. } => {
                self.line(&format!("const _: {} = {path};", self.syntax.type_(type_)));
            }
            ItemEnum::TypeAlias(alias) => {
                let (scope, this) = self.applied(path, &alias.generics);
                self.same(&scope, &this, &self.syntax.type_(&alias.type_));
            }
            ItemEnum::Struct(Struct { generics, impls, .. })
            | ItemEnum::Enum(Enum { generics, impls, .. }) => {
                let (scope, this) = self.applied(path, generics);
                if path != first {
                    return self.same(&scope, &this, &self.applied(&first, generics).1);
                }
                self.defaults(path, generics);
                self.shape(&scope, path, &this, item);
                self.auto_traits(&scope, &this, impls);
                impls.iter().for_each(|id| self.implementation(id));
            }
            ItemEnum::Trait(trait_) => self.trait_(path, trait_),
            other => panic!("pin-items cannot pin {path}, a {:?}", other.item_kind()),
        }
    }

    /// The parameters of a type or trait, and its path with them as arguments.
    fn applied(&self, path: &str, generics: &Generics) -> (Scope, String) {
        let scope = self.syntax.scope(&Scope::default(), generics);
        let this = format!("{path}{}", arguments(generics, true));
        (scope, this)
    }

    fn same(&mut self, scope: &Scope, one: &str, other: &str) {
        self.pin("fn same", scope, &format!("(it: *mut {one}) -> *mut {other}"), "it");
    }

    /// Pins what a type means when its last arguments are left out.
    fn defaults(&mut self, path: &str, generics: &Generics) {
        let (mut given, mut all) = (generics.clone(), Vec::new());
        given.params.clear();
        for parameter in &generics.params {
            if let GenericParamDefKind::Type { default: Some(default), .. } = &parameter.kind {
                all.push(self.syntax.type_(default));
            } else {
                all.push(parameter.name.clone());
                given.params.push(parameter.clone());
            }
        }
        if given.params.len() < all.len() {
            let (scope, short) = self.applied(path, &given);
            self.same(&scope, &short, &format!("{path}{}", angled(&all)));
        }
    }

    /// Pins the fields and variants, and that users can list them all where they could.
    fn shape(&mut self, scope: &Scope, path: &str, this: &str, item: &Item) {
        let mut arms = Vec::new();
        match &item.inner {
            ItemEnum::Struct(Struct { kind, .. }) => {
                let kind = match kind.clone() {
                    StructKind::Unit => VariantKind::Plain,
                    StructKind::Tuple(fields) => VariantKind::Tuple(fields),
                    StructKind::Plain { fields, has_stripped_fields } => {
                        VariantKind::Struct { fields, has_stripped_fields }
                    }
                };
                arms.push(self.arm(this, path, item, &kind));
            }
            ItemEnum::Enum(Enum { variants, has_stripped_variants, .. }) => {
                for item in variants.iter().map(|id| self.get(id)) {
                    let ItemEnum::Variant(variant) = &item.inner else { continue };
                    arms.push(self.arm(
                        this,
                        &format!("{path}::{}", name(item)),
                        item,
                        &variant.kind,
                    ));
                }
                if *has_stripped_variants || item.attrs.contains(&Attribute::NonExhaustive) {
                    arms.push("_ => {}".into());
                }
            }
            _ => {}
        }
        let arms: String = arms.iter().map(|arm| format!("    {arm}\n")).collect();
        self.pin(
            "fn shape",
            scope,
            &format!("(it: &mut {this})"),
            &format!("match it {{\n{arms}}}"),
        );
    }

    /// The match arm for a struct or a variant, which states the type of each public field.
    fn arm(&self, this: &str, path: &str, item: &Item, kind: &VariantKind) -> String {
        let open = item.attrs.contains(&Attribute::NonExhaustive);
        let (fields, open) = match kind {
            VariantKind::Plain if !open => return format!("&mut {path} => {{}}"),
            VariantKind::Plain => (Vec::new(), true),
            VariantKind::Tuple(fields) => {
                (fields.iter().flatten().copied().collect(), open || fields.contains(&None))
            }
            VariantKind::Struct { fields, has_stripped_fields } => {
                (fields.clone(), open || *has_stripped_fields)
            }
        };
        let (mut pattern, mut body) = (Vec::new(), String::new());
        for (n, field) in fields.iter().map(|id| self.get(id)).enumerate() {
            let ItemEnum::StructField(type_) = &field.inner else { continue };
            pattern.push(format!("{}: f{n}", name(field)));
            body +=
                &format!(" let _: *mut {} = f{n};", Syntax { this, ..self.syntax }.type_(type_));
        }
        pattern.extend(open.then(|| "..".into()));
        format!("{path} {{ {} }} => {{{body} }}", pattern.join(", "))
    }

    /// Pins `Send`, `Sync` and their like, in one line for those that need no bounds.
    fn auto_traits(&mut self, scope: &Scope, this: &str, impls: &[Id]) {
        let mut always = Vec::new();
        for id in impls {
            let ItemEnum::Impl(Impl { is_synthetic: true, trait_: Some(trait_), generics, .. }) =
                &self.get(id).inner
            else {
                continue;
            };
            if !self.is_promise(id) {
                continue;
            }
            let (trait_, mut scope) = (self.syntax.path(trait_, &[]), scope.clone());
            let needs = self.syntax.scope(&Scope::default(), generics).bounds;
            if needs.is_empty() {
                always.push(trait_);
            } else {
                scope.bounds.extend(needs);
                self.meets(&scope, this, &trait_);
            }
        }
        if !always.is_empty() {
            self.meets(scope, this, &always.join(" + "));
        }
    }

    /// Whether an impl is the crate's own doing, and users can rely on it.
    fn is_promise(&self, id: &Id) -> bool {
        let ItemEnum::Impl(block) = &self.get(id).inner else { return false };
        let is_usable = |id| {
            let path = self.syntax.names.public(self.syntax.krate, id);
            path.is_some_and(|path| !UNUSABLE.iter().any(|name| path.ends_with(name)))
        };
        !block.is_negative
            && block.blanket_impl.is_none()
            && block.trait_.as_ref().is_none_or(|trait_| is_usable(trait_.id))
    }

    fn implementation(&mut self, id: &Id) {
        let ItemEnum::Impl(block) = &self.get(id).inner else { return };
        if block.is_synthetic || !self.is_promise(id) || !self.seen.insert(*id) {
            return;
        }
        let header = Syntax { elided: Some("'any"), ..self.syntax };
        let this = &header.type_(&block.for_);
        let (header, syntax) = (Syntax { this, ..header }, Syntax { this, ..self.syntax });
        let mut scope = syntax.scope(&Scope::default(), &block.generics);
        let items: Vec<_> = block.items.iter().map(|id| self.get(id)).collect();
        let associated = |item: &&Item| match &item.inner {
            ItemEnum::AssocType { type_: Some(type_), .. } => {
                Some(format!("{} = {}", name(item), header.type_(type_)))
            }
            _ => None,
        };
        let associated: Vec<_> = items.iter().filter_map(associated).collect();
        let trait_ = block.trait_.as_ref().map(|trait_| header.path(trait_, &associated));
        if trait_.iter().chain([this]).any(|text| text.contains("'any")) {
            scope.lifetimes.push("'any".into());
        }
        if let Some(trait_) = trait_ {
            return self.meets(&scope, this, &trait_);
        }
        for item in items {
            let path = format!("<{this}>::{}", name(item));
            match &item.inner {
                ItemEnum::Function(function) => {
                    self.function(syntax, &scope, &path, name(item), function)
                }
                ItemEnum::AssocConst { type_, .. } => {
                    let type_ = Syntax { elided: Some("'static"), ..syntax }.type_(type_);
                    self.pin("const fn constant", &scope, &format!("() -> {type_}"), &path);
                }
                other => panic!("pin-items cannot pin {path}, a {:?}", other.item_kind()),
            }
        }
    }

    /// Pins a function by calling it from one that has its released signature.
    fn function(
        &mut self,
        syntax: Syntax,
        outer: &Scope,
        path: &str,
        name: &str,
        function: &Function,
    ) {
        let Function { sig, generics, header, .. } = function;
        let mut scope = syntax.scope(outer, generics);
        let own = arguments(generics, false);
        let turbofish = if own.is_empty() { own } else { format!("::{own}") };

        // Outside an impl, an elided lifetime in the result does not follow `&self` by itself.
        let borrows = matches!(
            sig.inputs.first(),
            Some((name, Type::BorrowedRef { lifetime: None, .. })) if name == "self"
        );
        let from_self = Syntax { elided: borrows.then_some("'this"), ..syntax };
        scope.lifetimes.extend(from_self.elided.map(String::from));
        let input = |(n, (_, type_)): (usize, &(String, Type))| {
            format!("a{n}: {}", if n == 0 { from_self } else { syntax }.type_(type_))
        };
        let inputs = list(sig.inputs.iter().enumerate(), input);
        let output = sig.output.as_ref().map_or("()".into(), |output| from_self.type_(output));
        let call = format!("{path}{turbofish}({})", list(0..sig.inputs.len(), |n| format!("a{n}")));

        let flags = [
            (header.is_const, "const "),
            (header.is_async, "async "),
            (header.is_unsafe, "unsafe "),
        ];
        let flags: String = flags.iter().filter(|flag| flag.0).map(|flag| flag.1).collect();
        let wait = if header.is_async { ".await" } else { "" };
        let signature = format!("({inputs}) -> {output}");
        self.pin(&format!("{flags}fn {name}"), &scope, &signature, &format!("{call}{wait}"));

        // No signature says that a future is `Send`, but whoever spawns it relies on that.
        let hides_send = output.starts_with("impl ") && !output.contains("marker::Send");
        if header.is_async || hides_send {
            let error = |bound: &String| {
                let (subject, traits) = bound.split_once(": ")?;
                let is_fallible = ["futures::future::Try", "futures::stream::Try"]
                    .iter()
                    .any(|name| traits.starts_with(name));
                is_fallible.then(|| format!("{subject}::Error: Send"))
            };
            let errors: Vec<_> = scope.bounds.iter().filter_map(error).collect();
            scope.bounds.extend(errors);
            let shared = "Send + Sync + 'static";
            scope.bounds.extend(scope.types.iter().map(|name| format!("{name}: {shared}")));
            let inputs = inputs.replace("impl ", "impl Send + Sync + ");
            self.pin(
                &format!("fn {name}"),
                &scope,
                &format!("({inputs})"),
                &format!("crate::is_send({call})"),
            );
        }
    }

    /// Pins that users can call a trait's methods, and implement it with all or the fewest of them.
    fn trait_(&mut self, path: &str, trait_: &Trait) {
        let is_seal = |bound: &GenericBound| match bound {
            GenericBound::TraitBound { trait_, .. } => {
                self.syntax.names.public(self.syntax.krate, trait_.id).is_none()
            }
            _ => false,
        };
        if trait_.bounds.iter().any(is_seal) {
            return;
        }
        let (outer, this) = self.applied(path, &trait_.generics);
        let syntax = Syntax { this: "Own", ..self.syntax };
        let mut scope = outer.clone();
        scope.types.push("Own".into());
        scope.bounds.push(format!("Own: {this}"));
        if !trait_.bounds.is_empty() {
            self.meets(&scope, "Own", &syntax.bounds(&trait_.bounds));
        }
        if trait_.is_dyn_compatible {
            self.pin("fn object", &outer, &format!("(it: &dyn {this})"), "");
        }
        let (mut required, mut all) = (String::new(), String::new());
        for item in trait_.items.iter().map(|id| &syntax.krate.index[id]) {
            let ItemEnum::Function(function) = &item.inner else {
                panic!("pin-items cannot pin {path}::{}, which is no method", name(item))
            };
            let call = format!("<Own as {this}>::{}", name(item));
            self.function(syntax, &scope, &call, name(item), function);
            let method = self.method(name(item), function);
            all += &method;
            if !function.has_body {
                required += &method;
            }
        }
        let mut bodies = vec![required, all];
        bodies.dedup();
        for methods in bodies {
            let header = format!("impl{} {this} for Own{}", outer.parameters(), outer.clause());
            self.line(&format!("const _: () = {{ struct Own; {header} {{\n{methods}}} }};"));
        }
        trait_.implementations.iter().for_each(|id| self.implementation(id));
    }

    /// A method as a user's impl would have it.
    fn method(&self, name: &str, Function { sig, generics, .. }: &Function) -> String {
        let scope = self.syntax.scope(&Scope::default(), generics);
        let inputs =
            list(&sig.inputs, |(name, type_)| format!("{name}: {}", self.syntax.type_(type_)));
        let output = sig.output.as_ref().map_or("()".into(), |output| self.syntax.type_(output));
        let is_future = output.starts_with("impl std::future::Future");
        let body = if is_future { "std::future::pending()" } else { "unreachable!()" };
        let (parameters, clause) = (scope.parameters(), scope.clause());
        format!("    fn {name}{parameters}({inputs}) -> {output}{clause} {{ {body} }}\n")
    }
}
