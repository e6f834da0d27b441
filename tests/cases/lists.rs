//! Lists of tensors.

use std::collections::BTreeMap;

use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use warpfold::{
    ArgumentError, Axis, BF16, Builder, Call, DType, Device, Error, F32, I4X2, I32, Kernel, Options, Program,
    Tensor, TensorList, Tuner, internals,
};
use warpfold_ir::graph::Role;

use crate::harness::{device, guarded, schedules};

/// What lies around each member, and must stay there.
const MARGIN: f64 = 77.0;

#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub size: usize,
    /// How many elements past an aligned address it starts.
    pub offset: usize,
}

fn members(sizes: &[(usize, usize)]) -> Vec<Member> {
    sizes.iter().map(|&(size, offset)| Member { size, offset }).collect()
}

/// A list of small whole numbers, and the buffers that its members lie in.
fn filled(
    device: &Device,
    dtype: DType,
    members: &[Member],
    seed: u64,
) -> Result<(TensorList<'static>, Vec<Tensor>), Error> {
    let (rng, mut views, mut buffers) = (&mut SmallRng::seed_from_u64(seed), Vec::new(), Vec::new());
    for &Member { size, offset } in members {
        // The simulator sees any access past an allocation, so there the member ends its buffer.
        let length = offset + size + if device.is_simulator() { 0 } else { 16 };
        let value = |at: usize| {
            if (offset..offset + size).contains(&at) { f64::from(rng.random_range(-3..=4)) } else { MARGIN }
        };
        buffers.push(Tensor::from_f64(device, dtype, &[length], &Vec::from_iter((0..length).map(value)))?);
        views.push(buffers[buffers.len() - 1].slice(0, offset..offset + size)?);
    }
    Ok((TensorList::new(device, dtype, views)?, buffers))
}

/// Holds a program whose inputs are all lists to the reference, under the default schedules and so many other kinds.
pub fn check_lists(program: &Program, members: &[Member], kinds: usize, seed: u64) -> Result<(), String> {
    let (device, graph, rng) = (device(), internals::graph(program), &mut SmallRng::seed_from_u64(seed));
    let run = |choices: &schedules::Choices| -> Result<(Kernel, internals::VariantKey), Error> {
        let kernel =
            internals::with_schedules(&device.compile_with(program, &Options::new().no_cache())?, choices)?;
        let mut lists = BTreeMap::new();
        for (seed, tensor) in (0..).zip(graph.tensors.values().filter(|it| it.is_paged())) {
            lists.insert(
                &tensor.name,
                (tensor.role, filled(&device, tensor.dtype.to_string().parse().unwrap(), members, seed)?),
            );
        }
        let call = graph.scalars.values().fold(kernel.call(), |call, scalar| call.scalar(&scalar.name, 0.5));
        let call = lists.iter().fold(call, |call, (name, (_, (list, _)))| call.list(name, list));
        let (reference, outputs) = (call.reference()?, call.run()?);
        outputs.iter().try_for_each(|(name, found)| reference.check(name, found))?;
        for (name, (_, (list, buffers))) in lists.iter().filter(|it| it.1.0 != Role::Input) {
            reference.check_list(name, list, usize::MAX)?;
            assert_eq!(reference.expected(name)?.len(), members.iter().map(|it| it.size).sum::<usize>());
            for (buffer, member) in buffers.iter().zip(members) {
                let mut around = buffer.to_f64()?;
                around.drain(member.offset..member.offset + member.size);
                assert!(around.iter().all(|&it| it == MARGIN), "a stray write beside {member:?}");
            }
        }
        Ok((kernel.clone(), internals::variant(&call)?))
    };
    let run = |choices| guarded(|| run(choices).map_err(|error| error.to_string()));
    let default = Vec::new();
    let (kernel, key) = run(&default)?;
    let compiler = internals::compiler(&kernel);
    let mut plans = schedules::every_kind(compiler, &key, rng)?;
    plans.shuffle(rng);
    plans.iter().take(kinds).try_for_each(|choices| {
        run(choices)
            .map(drop)
            .map_err(|text| format!("under {}: {text}", schedules::show(compiler, &key, choices)))
    })
}

fn listed(define: impl FnOnce(&Builder, [Axis; 3])) -> Result<Program, warpfold::ProgramError> {
    Program::build("lists", |k| {
        let (elements, tensors) = (k.axis("elements"), k.axis("tensors"));
        define(k, [elements, tensors, elements.listed(tensors)]);
    })
}

pub fn clipping(dtype: DType) -> Program {
    let program = listed(|k, [elements, tensors, members]| {
        let (g, w) = (k.inout("g", dtype, [elements]), k.input("w", F32, [elements]));
        k.output("norm", F32, [], g.read().l2_norm(elements));
        k.output("sums", F32, [tensors], w.sum(members));
        k.output("centred", F32, [elements], w - w.max(members));
        g.write(g.read() / g.read().abs_max(elements));
    });
    program.unwrap()
}

#[test]
fn totals_for_each_member_and_for_all() {
    let sizes = members(&[(3, 0), (0, 0), (2048, 0), (2500, 1), (37, 0), (4099, 4)]);
    [F32, BF16].into_iter().for_each(|dtype| check_lists(&clipping(dtype), &sizes, 8, 0).unwrap());
    check_lists(&clipping(F32), &[], 2, 0).unwrap();
}

#[test]
fn statistics_and_keys_leave_the_padding_out() {
    let program = listed(|k, [elements, tensors, members]| {
        let (x, bins) = (k.input("x", F32, [elements]), k.axis("bins").exactly(4));
        k.output("mean", F32, [tensors], (x + 1.0).mean(members));
        k.output("log_sum", F32, [], x.logsumexp(elements));
        k.output("counts", I32, [bins], x.cast(I32).bincount(elements, bins));
        k.output("index", I32, [elements], elements.index() * 2 + members.index());
    });
    check_lists(&program.unwrap(), &members(&[(5, 0), (2050, 0), (1, 3)]), 2, 0).unwrap();
}

fn doubling() -> Kernel {
    let program =
        listed(|k, [elements, ..]| k.output("y", F32, [elements], k.input("x", F32, [elements]) * 2.0));
    // With a cache, a second run would recall its tuning and time nothing.
    device().compile_with(&program.unwrap(), &Options::new().no_cache()).unwrap()
}

#[test]
fn launches_and_allocations_do_not_grow_with_a_list() -> Result<(), Error> {
    let kernel = doubling();
    let cost = |count: usize| -> Result<(usize, u64), Error> {
        let sizes = members(&vec![(9, 0); count]);
        let (x, y) = (filled(kernel.device(), F32, &sizes, 0)?.0, filled(kernel.device(), F32, &sizes, 1)?.0);
        let call = kernel.call().list("x", &x).list("y", &y);
        let launches = call.run()?.launches();
        Ok((launches, allocation_counter::measure(|| call.prepare().unwrap()).count_total))
    };
    assert_eq!((cost(2)?, cost(40)?), ((1, 0), (1, 0)));
    Ok(())
}

#[test]
fn wrong_lists_are_refused() -> Result<(), Error> {
    let kernel = doubling();
    let device = kernel.device();
    let list = |sizes: &[(usize, usize)]| filled(device, F32, &members(sizes), 0).map(|it| it.0);
    let (x, y, swapped) = (list(&[(3, 0), (5, 0)])?, list(&[(3, 0), (5, 0)])?, list(&[(5, 0), (3, 0)])?);
    let refusal = |call: Call<'_>| match call.run() {
        Err(Error::Argument(error)) => error,
        other => panic!("{other:?}"),
    };
    let (given, first) = (|| kernel.call().list("x", &x), &x.members()[0]);
    assert!(matches!(refusal(given().list("y", &swapped)), ArgumentError::UnlikeLists { .. }));
    assert!(matches!(refusal(given()), ArgumentError::Missing { kind: "list", .. }));
    assert!(refusal(given().output("y", first)).to_string().contains("`.list(..)`"));
    let sharing = TensorList::new(device, F32, [first.clone(), y.members()[1].clone()])?;
    let repeating = TensorList::new(device, F32, [y.members()[1].slice(0, ..3)?, y.members()[1].clone()])?;
    for written in [&x, &sharing, &repeating] {
        assert!(matches!(refusal(given().list("y", written)), ArgumentError::Overlap { .. }));
    }
    assert!(TensorList::new(device, F32, [first.step(0, 2)?]).is_err());
    assert!(
        TensorList::new(device, BF16, [first.clone()]).is_err() && TensorList::new(device, I4X2, []).is_err()
    );
    given().list("y", &y).run().map(drop)
}

#[test]
fn what_needs_an_order_is_a_mistake() {
    let sorted = listed(|k, [elements, _, members]| {
        k.output("y", F32, [elements], k.input("x", F32, [elements]).sort(members))
    });
    let scanned = listed(|k, [elements, ..]| {
        k.output("y", F32, [elements], k.input("x", F32, [elements]).cumsum(elements))
    });
    let beside = listed(|k, [elements, ..]| k.output("y", F32, [k.axis("n"), elements], 0.0));
    for program in [sorted, scanned, beside] {
        assert!(program.unwrap_err().to_string().contains("runs over a list of tensors"));
    }
    let late = Program::build("late", |k| _ = k.axis("elements").exactly(5).listed(k.axis("tensors")));
    assert!(late.unwrap_err().to_string().contains("call `listed`"));
}

#[test]
fn a_program_over_lists_can_be_tuned() -> Result<(), Error> {
    let (kernel, sizes) = (doubling(), members(&[(2100, 0), (7, 0)]));
    let (x, y) = (filled(kernel.device(), F32, &sizes, 0)?.0, filled(kernel.device(), F32, &sizes, 1)?.0);
    let call = kernel.call().list("x", &x).list("y", &y);
    assert!(call.tune(&Tuner::new().budget(std::time::Duration::from_millis(50)))?.best_time.is_some());
    call.run()?;
    call.reference()?.check_list("y", &y, usize::MAX)
}

#[test]
#[ignore = "needs a GPU"]
fn a_captured_call_keeps_its_lists() -> Result<(), Error> {
    let (kernel, sizes) = (doubling(), members(&[(3000, 0), (7, 1)]));
    let (stream, y) = (kernel.device().stream()?, filled(kernel.device(), F32, &sizes, 1)?.0);
    let x = filled(kernel.device(), F32, &sizes, 0)?.0;
    let reference = kernel.call().list("x", &x).list("y", &y).reference()?;
    let graph = stream.capture(|| kernel.call().list("x", &x).list("y", &y).run().map(drop))?;
    drop(x);
    let _in_their_place = filled(kernel.device(), F32, &sizes, 2)?;
    graph.replay(&stream)?;
    stream.synchronize()?;
    reference.check_list("y", &y, usize::MAX)
}
