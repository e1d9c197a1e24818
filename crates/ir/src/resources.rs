//! Data that a file keeps apart from its ops, such as the weights that `dense_resource<key>` names.

use std::borrow::Cow;
use std::sync::Arc;

/// The resources of a module. They may borrow from the file that the module was read from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Resources<'a> {
    /// The groups, in the order of the file.
    pub groups: Vec<ResourceGroup<'a>>,
}

/// Who gives a group of resources its meaning.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ResourceOwner {
    /// The dialect of this name. Its attributes refer to the resources by key.
    Dialect(Vec<u8>),
    /// A tool of this name.
    External(Vec<u8>),
}

impl ResourceOwner {
    /// The owner of the blobs that `dense_resource` names.
    pub fn builtin() -> Self {
        Self::Dialect(b"builtin".to_vec())
    }
}

/// Resources that have the same owner.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResourceGroup<'a> {
    /// Their owner.
    pub owner: ResourceOwner,
    /// Each resource, after its key.
    pub entries: Vec<(Vec<u8>, Resource<'a>)>,
}

/// The value of one resource.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Resource<'a> {
    /// Bytes.
    Blob(Blob<'a>),
    /// `true` or `false`.
    Bool(bool),
    /// A string, which need not be UTF-8.
    String(Cow<'a, [u8]>),
    /// A key that an attribute names, but whose blob was left out of the file.
    Elided,
}

/// Bytes that may be very many. A clone shares them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blob<'a> {
    /// The power of two that the address of the bytes must be a multiple of when a program runs.
    pub alignment: u32,
    bytes: Arc<Cow<'a, [u8]>>,
}

impl<'a> Blob<'a> {
    /// A blob that owns or borrows its bytes.
    pub fn new(alignment: u32, bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self {
            alignment,
            bytes: Arc::new(bytes.into()),
        }
    }

    /// The bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

impl<'a> Resources<'a> {
    /// Every blob that a `dense_resource` can name, after its key.
    pub fn blobs(&self) -> impl Iterator<Item = (&[u8], &Blob<'a>)> {
        let builtin = ResourceOwner::builtin();
        self.groups
            .iter()
            .filter(move |group| group.owner == builtin)
            .flat_map(|group| &group.entries)
            .filter_map(|(key, resource)| match resource {
                Resource::Blob(blob) => Some((&key[..], blob)),
                _ => None,
            })
    }

    /// The blob that `dense_resource<key>` names, if the file has it. This searches all blobs; for
    /// many keys, index [`blobs`](Self::blobs).
    pub fn blob(&self, key: &[u8]) -> Option<&Blob<'a>> {
        self.blobs()
            .find_map(|(own, blob)| (own == key).then_some(blob))
    }

    /// The same resources, with a copy of whatever they borrow.
    pub fn into_owned(self) -> Resources<'static> {
        let own = |resource| match resource {
            Resource::Blob(Blob { alignment, bytes }) => Resource::Blob(Blob::new(
                alignment,
                Arc::unwrap_or_clone(bytes).into_owned(),
            )),
            Resource::Bool(value) => Resource::Bool(value),
            Resource::String(text) => Resource::String(text.into_owned().into()),
            Resource::Elided => Resource::Elided,
        };
        let groups = self.groups.into_iter().map(|group| ResourceGroup {
            owner: group.owner,
            entries: group
                .entries
                .into_iter()
                .map(|(key, resource)| (key, own(resource)))
                .collect(),
        });
        Resources {
            groups: groups.collect(),
        }
    }
}
