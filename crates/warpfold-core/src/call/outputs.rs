//! What a call gives back.

use std::ops::Index;

use crate::Tensor;

/// The outputs that a call allocated, by name: `outputs["y"]`. Those that the caller supplied are not here.
#[derive(Clone, Debug)]
pub struct Outputs {
    pub(super) allocated: Vec<(String, Tensor)>,
    pub(super) launches: usize,
}

impl Outputs {
    /// An output that the call allocated.
    pub fn get(&self, name: &str) -> Option<&Tensor> {
        self.iter().find(|&(known, _)| known == name).map(|(_, tensor)| tensor)
    }

    /// The outputs that the call allocated, in the program's order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Tensor)> {
        self.allocated.iter().map(|(name, tensor)| (name.as_str(), tensor))
    }

    /// How many kernels the call launched.
    pub fn launches(&self) -> usize {
        self.launches
    }
}

/// # Panics
/// If the call allocated no such output.
impl Index<&str> for Outputs {
    type Output = Tensor;

    #[track_caller]
    fn index(&self, name: &str) -> &Tensor {
        let Some(tensor) = self.get(name) else {
            let names: Vec<&str> = self.iter().map(|(name, _)| name).collect();
            panic!("the call allocated no output {name:?}, only {names:?}");
        };
        tensor
    }
}
