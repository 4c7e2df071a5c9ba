//! Turns rustdoc's types, bounds and generics back into Rust that means the same in any module.

use rustdoc_types::{
    AssocItemConstraintKind, Crate, GenericArg, GenericArgs, GenericBound, GenericParamDef,
    GenericParamDefKind, Generics, Path, PreciseCapturingArg, Term, TraitBoundModifier, Type,
    WherePredicate,
};

use crate::names::Names;

pub fn list<T>(items: impl IntoIterator<Item = T>, write: impl FnMut(T) -> String) -> String {
    items.into_iter().map(write).collect::<Vec<_>>().join(", ")
}

/// `<A, B>`, or nothing.
pub fn angled(items: &[String]) -> String {
    if items.is_empty() { String::new() } else { format!("<{}>", items.join(", ")) }
}

/// The parameters that a caller may write out, as arguments.
pub fn arguments(generics: &Generics, with_lifetimes: bool) -> String {
    let is_written = |parameter: &&GenericParamDef| match parameter.kind {
        GenericParamDefKind::Lifetime { .. } => with_lifetimes,
        GenericParamDefKind::Type { is_synthetic, .. } => !is_synthetic,
        GenericParamDefKind::Const { .. } => true,
    };
    let names = generics.params.iter().filter(is_written).map(|parameter| parameter.name.clone());
    angled(&names.collect::<Vec<_>>())
}

/// The generic parameters of a function, and their bounds.
#[derive(Clone, Default)]
pub struct Scope {
    pub lifetimes: Vec<String>,
    pub types: Vec<String>,
    pub constants: Vec<String>,
    pub bounds: Vec<String>,
}

impl Scope {
    pub fn parameters(&self) -> String {
        angled(&[&self.lifetimes[..], &self.types, &self.constants].concat())
    }

    pub fn clause(&self) -> String {
        let bounds = self.bounds.join(", ");
        if bounds.is_empty() { bounds } else { format!(" where {bounds}") }
    }
}

#[derive(Clone, Copy)]
pub struct Syntax<'a> {
    pub krate: &'a Crate,
    pub names: &'a Names,
    /// What to write for `Self`.
    pub this: &'a str,
    /// What to write for an elided lifetime.
    pub elided: Option<&'a str>,
}

impl Syntax<'_> {
    pub fn type_(self, type_: &Type) -> String {
        match type_ {
            Type::ResolvedPath(path) => self.path(path, &[]),
            Type::Generic(name) if name == "Self" => self.this.into(),
            Type::Primitive(name) if name == "never" => "!".into(),
            Type::Generic(name) | Type::Primitive(name) => name.clone(),
            Type::Tuple(one) if one.len() == 1 => format!("({},)", self.type_(&one[0])),
            Type::Tuple(types) => format!("({})", list(types, |one| self.type_(one))),
            Type::Slice(item) => format!("[{}]", self.type_(item)),
            Type::Array { type_, len } => format!("[{}; {len}]", self.type_(type_)),
            Type::ImplTrait(bounds) => format!("impl {}", self.bounds(bounds)),
            Type::DynTrait(object) => {
                let traits = object.traits.iter();
                let traits =
                    traits.map(|one| binder(&one.generic_params) + &self.path(&one.trait_, &[]));
                let lifetime = object.lifetime.iter().map(|name| self.lifetime(name));
                format!("dyn {}", traits.chain(lifetime).collect::<Vec<_>>().join(" + "))
            }
            Type::BorrowedRef { lifetime, is_mutable, type_ } => {
                let lifetime = lifetime.as_deref().or(self.elided);
                let lifetime = lifetime.map_or(String::new(), |name| self.lifetime(name) + " ");
                let (mutable, target) = (if *is_mutable { "mut " } else { "" }, self.type_(type_));
                match **type_ {
                    Type::DynTrait(_) | Type::ImplTrait(_) => {
                        format!("&{lifetime}{mutable}({target})")
                    }
                    _ => format!("&{lifetime}{mutable}{target}"),
                }
            }
            Type::FunctionPointer(function) => {
                let inputs = function.sig.inputs.iter().map(|(_, input)| input);
                let call = self.call(inputs, function.sig.output.as_ref());
                format!("{}fn{call}", binder(&function.generic_params))
            }
            Type::QualifiedPath { name, self_type, trait_: Some(trait_), .. } => {
                format!("<{} as {}>::{name}", self.type_(self_type), self.path(trait_, &[]))
            }
            other => panic!("pin-items cannot write the type {other:?}"),
        }
    }

    /// `more` goes after the path's own arguments.
    pub fn path(self, path: &Path, more: &[String]) -> String {
        let name = self.names.public(self.krate, path.id);
        let name = name.unwrap_or_else(|| panic!("users cannot name {}", path.path));
        let mut written = Vec::new();
        match path.args.as_deref() {
            Some(GenericArgs::Parenthesized { inputs, output }) => {
                return name + &self.call(inputs, output.as_ref());
            }
            Some(GenericArgs::AngleBracketed { args, constraints }) => {
                written.extend(args.iter().map(|argument| match argument {
                    GenericArg::Lifetime(name) => self.lifetime(name),
                    GenericArg::Type(type_) => self.type_(type_),
                    GenericArg::Const(constant) => constant.expr.clone(),
                    GenericArg::Infer => "_".into(),
                }));
                written.extend(constraints.iter().map(|one| match &one.binding {
                    AssocItemConstraintKind::Equality(Term::Type(type_)) => {
                        format!("{} = {}", one.name, self.type_(type_))
                    }
                    AssocItemConstraintKind::Constraint(bounds) => {
                        format!("{}: {}", one.name, self.bounds(bounds))
                    }
                    other => panic!("pin-items cannot write the constraint {other:?}"),
                }));
            }
            _ => {}
        }
        name + &angled(&[&written, more].concat())
    }

    pub fn bounds(self, bounds: &[GenericBound]) -> String {
        let bound = |bound: &GenericBound| match bound {
            GenericBound::TraitBound { trait_, generic_params, modifier } => {
                let maybe = if *modifier == TraitBoundModifier::Maybe { "?" } else { "" };
                format!("{maybe}{}{}", binder(generic_params), self.path(trait_, &[]))
            }
            GenericBound::Outlives(name) => self.lifetime(name),
            GenericBound::Use(captured) => {
                let name = |one: &PreciseCapturingArg| match one {
                    PreciseCapturingArg::Lifetime(name) => self.lifetime(name),
                    PreciseCapturingArg::Param(name) => name.clone(),
                };
                format!("use<{}>", list(captured, name))
            }
        };
        bounds.iter().map(bound).collect::<Vec<_>>().join(" + ")
    }

    /// `outer`, with the parameters and bounds of `generics` added.
    pub fn scope(self, outer: &Scope, generics: &Generics) -> Scope {
        let mut scope = outer.clone();
        let mut bound = |subject: &str, bounds: String| {
            if !bounds.is_empty() {
                scope.bounds.push(format!("{subject}: {bounds}"));
            }
        };
        for GenericParamDef { name, kind } in &generics.params {
            match kind {
                GenericParamDefKind::Lifetime { outlives } => {
                    scope.lifetimes.push(name.clone());
                    bound(name, outlives.join(" + "));
                }
                // An argument of the form `impl Trait`, which is written where it stands.
                GenericParamDefKind::Type { is_synthetic: true, .. } => {}
                GenericParamDefKind::Type { bounds, .. } => {
                    scope.types.push(name.clone());
                    bound(name, self.bounds(bounds));
                }
                GenericParamDefKind::Const { type_, .. } => {
                    scope.constants.push(format!("const {name}: {}", self.type_(type_)));
                }
            }
        }
        for predicate in &generics.where_predicates {
            match predicate {
                WherePredicate::BoundPredicate { type_, bounds, generic_params } => {
                    bound(&(binder(generic_params) + &self.type_(type_)), self.bounds(bounds));
                }
                WherePredicate::LifetimePredicate { lifetime, outlives } => {
                    bound(lifetime, outlives.join(" + "));
                }
                other => panic!("pin-items cannot write the bound {other:?}"),
            }
        }
        scope
    }

    /// `(A, B) -> C`, where elided lifetimes have a meaning of their own.
    fn call<'t>(self, inputs: impl IntoIterator<Item = &'t Type>, output: Option<&Type>) -> String {
        let inner = Self { elided: None, ..self };
        let output = output.map_or(String::new(), |output| format!(" -> {}", inner.type_(output)));
        format!("({}){output}", list(inputs, |input| inner.type_(input)))
    }

    fn lifetime(self, name: &str) -> String {
        self.elided.filter(|_| name == "'_").unwrap_or(name).into()
    }
}

/// `for<'a> `, or nothing.
fn binder(lifetimes: &[GenericParamDef]) -> String {
    let names = list(lifetimes, |lifetime| lifetime.name.clone());
    if names.is_empty() { names } else { format!("for<{names}> ") }
}
