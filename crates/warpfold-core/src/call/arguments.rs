//! Arguments given by name, held by position.

use smallvec::SmallVec;
use warpfold_ir::EntityRef;
use warpfold_ir::graph::{Role, Sharding, Storage};
use warpfold_ir::scalar::Scalar;
use warpfold_runtime::{Region, Signature, Values, refusal};
use warpfold_size::Symbol;

use super::slots::Slots;
use crate::{ArgumentError, Error, TensorList, View};

/// Programs with more tensors or scalars than these allocate at each call.
const INLINE_TENSORS: usize = 12;
const INLINE_SCALARS: usize = 8;

pub(crate) type PerTensor<T> = SmallVec<[T; INLINE_TENSORS]>;

#[derive(Clone)]
pub(crate) struct Arguments<'a> {
    pub(crate) tensors: Slots<&'a View<'a>, INLINE_TENSORS>,
    /// Each is also among the tensors, as its table.
    pub(crate) lists: Vec<(usize, &'a TensorList<'a>)>,
    scalars: Slots<u64, INLINE_SCALARS>,
    lengths: SmallVec<[(usize, i64); 4]>,
    /// The first mistake, kept until the call is run.
    mistake: Option<Box<ArgumentError>>,
}

/// Arguments that suit their program.
#[derive(Default)]
pub(crate) struct Checked {
    pub(crate) values: Values,
    /// The widened bits of each scalar.
    pub(crate) scalars: SmallVec<[u64; INLINE_SCALARS]>,
}

impl<'a> Arguments<'a> {
    #[inline]
    pub(crate) fn new(signature: &Signature) -> Arguments<'a> {
        let graph = signature.graph();
        let (tensors, scalars) = (Slots::empty(graph.tensors.len()), Slots::empty(graph.scalars.len()));
        Arguments { tensors, lists: Vec::new(), scalars, lengths: SmallVec::new(), mistake: None }
    }

    #[inline(always)]
    pub(crate) fn tensor(&mut self, signature: &Signature, name: &str, role: Role, view: &'a View<'a>) {
        let repeated =
            signature.find_tensor(name, Some(role)).map(|at| self.tensors[at].replace(view).is_some());
        self.note(name, repeated);
    }

    #[inline(always)]
    pub(crate) fn scalar(&mut self, signature: &Signature, name: &str, value: Scalar) {
        let found = signature.find_scalar(name, value);
        let repeated = found.map(|(at, value)| self.scalars[at].replace(value.bits()).is_some());
        self.note(name, repeated);
    }

    pub(crate) fn list(&mut self, signature: &Signature, name: &str, list: &'a TensorList<'a>) {
        let repeated = signature.find_list(name).map(|at| {
            let Storage::Paged { live, starts } = signature.tensor(at).storage else {
                unreachable!("it is a list")
            };
            let repeated = self.tensors[at].is_some();
            for (position, tensor) in [at, live.index(), starts.index()].into_iter().zip(list.arguments()) {
                self.tensors[position].get_or_insert(tensor);
            }
            self.lists.push((at, list));
            repeated
        });
        self.note(name, repeated);
    }

    pub(crate) fn length(&mut self, signature: &Signature, name: &str, length: usize) {
        let repeated = signature.find_length(name).map(|at| {
            let repeated = self.lengths.iter().any(|&(earlier, _)| earlier == at);
            self.lengths.push((at, length.try_into().unwrap_or(i64::MAX)));
            repeated
        });
        self.note(name, repeated);
    }

    /// Gives the lengths that `said` finds in the program's sharding.
    pub(crate) fn of_sharding(
        &mut self,
        signature: &Signature,
        what: &'static str,
        said: impl FnOnce(Sharding) -> Option<[(Symbol, usize); 2]>,
    ) {
        let Some(said) = signature.graph().sharding.and_then(said) else {
            return self.note(
                what,
                Err(refusal::unknown(
                    "sharded axis for",
                    what,
                    "leave it out, or declare one with `sharded`; a list needs no `part`",
                )),
            );
        };
        for (symbol, length) in said {
            let repeated = self.lengths.iter().any(|&(earlier, _)| earlier == symbol.0 as usize);
            self.lengths.push((symbol.0 as usize, length.try_into().unwrap_or(i64::MAX)));
            self.note(what, Ok(repeated));
        }
    }

    #[inline]
    pub(crate) fn regions(&self) -> PerTensor<Option<&'a Region>> {
        self.tensors.iter().map(|view| view.map(View::region)).collect()
    }

    /// Checks names, dtypes and sizes. `regions` are [`Self::regions`].
    #[inline]
    pub(crate) fn check(
        &self,
        signature: &Signature,
        regions: &[Option<&Region>],
        into: &mut Checked,
    ) -> Result<(), Error> {
        if let Some(mistake) = &self.mistake {
            return Err((**mistake).clone().into());
        }
        self.check_list_sizes(signature)?;
        signature.bind(regions, &self.lengths, &mut into.values)?;
        for (declared, given) in signature.graph().scalars.values().zip(self.scalars.iter()) {
            let missing = || refusal::missing("scalar", &declared.name);
            into.scalars.push(given.ok_or_else(missing)?);
        }
        Ok(())
    }

    #[inline(always)]
    fn note(&mut self, name: &str, repeated: Result<bool, ArgumentError>) {
        if !matches!(repeated, Ok(false)) && self.mistake.is_none() {
            self.mistake = Some(mistake(name, repeated.err()));
        }
    }
}

#[cold]
fn mistake(name: &str, other_than_repeating: Option<ArgumentError>) -> Box<ArgumentError> {
    Box::new(other_than_repeating.unwrap_or_else(|| refusal::repeated(name)))
}
