//! The sentinels that need only a name.

use crate::object::{Meta, Object, equivalent};

macro_rules! builtins {
    ($($(#[$doc:meta])* $variant:ident $name:literal $field:ident,)*) => {
        /// A sentinel on one field of the metadata.
        ///
        /// An absent map or list equals an empty one, and the order of map keys never counts.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Builtin {
            $($(#[$doc])* $variant,)*
        }

        impl Builtin {
            /// Every one of them.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The name that gates and reconcilers know it by, such as `generationChanged`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            fn field(self) -> Meta {
                match self {
                    $(Self::$variant => Meta::$field,)*
                }
            }
        }
    };
}

builtins! {
    /// `generation` moved, as it does when the spec changes.
    GenerationChanged "generationChanged" Generation,
    /// A label was added, removed or changed.
    LabelsChanged "labelsChanged" Labels,
    /// An annotation was added, removed or changed.
    AnnotationsChanged "annotationsChanged" Annotations,
    /// `finalizers` differs.
    FinalizersChanged "finalizersChanged" Finalizers,
    /// `ownerReferences` differs.
    OwnerReferenceChanged "ownerReferenceChanged" OwnerReferences,
    /// `managedFields` differs. Declaring it makes the cache keep that field.
    ManagedFieldsChanged "managedFieldsChanged" ManagedFields,
    /// `name` differs.
    NameChanged "nameChanged" Name,
    /// `namespace` differs.
    NamespaceChanged "namespaceChanged" Namespace,
    /// `generateName` differs.
    GenerateNameChanged "generateNameChanged" GenerateName,
    /// `uid` differs.
    UidChanged "uidChanged" Uid,
    /// `resourceVersion` differs.
    ResourceVersionChanged "resourceVersionChanged" ResourceVersion,
    /// `creationTimestamp` differs.
    CreationTimestampChanged "creationTimestampChanged" CreationTimestamp,
    /// `deletionGracePeriodSeconds` differs.
    DeletionGracePeriodSecondsChanged "deletionGracePeriodSecondsChanged" DeletionGracePeriodSeconds,
    /// `deletionTimestamp` appeared.
    DeletionStarted "deletionStarted" DeletionTimestamp,
}

impl Builtin {
    /// The one with this [name](Self::name).
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|builtin| builtin.name() == name)
    }

    /// Its value for the step from `old` to `new`.
    #[inline]
    pub fn test(self, old: &Object, new: &Object) -> bool {
        let (old, new) = (old.meta(self.field()), new.meta(self.field()));
        match self {
            Self::DeletionStarted => old.is_none() && new.is_some(),
            _ => !equivalent(old, new),
        }
    }
}
