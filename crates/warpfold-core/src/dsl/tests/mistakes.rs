//! Snapshots of the errors. Each must blame the line marked `// here`.

use std::cell::Cell;
use std::rc::Rc;

use crate::*;

/// What each mistaken program starts with: `x` is an `f32` matrix.
#[derive(Clone, Copy)]
struct Start<'a> {
    k: &'a Builder,
    rows: Axis,
    columns: Axis,
    x: Val,
}

#[track_caller]
fn check<T>(define: impl FnOnce(Start) -> T, problem: &str, help: &str) -> ProgramError {
    let error = Program::build("p", |k| {
        let (rows, columns) = (k.axis("rows"), k.axis("columns"));
        let x = k.input("x", F32, [rows, columns]);
        k.output("copy", F32, [rows, columns], x);
        define(Start { k, rows, columns, x });
    })
    .unwrap_err();
    let location = error.location();
    assert_eq!(error.to_string(), format!("{location}: in program `p`, {problem}\n  help: {help}"));
    let line = include_str!("mistakes.rs").lines().nth(location.line() as usize - 1);
    assert!(location.file() == file!() && line.unwrap().ends_with("// here"), "it blames {location}");
    error
}

#[test]
fn axes_that_do_not_match() {
    check(
        |s| s.k.output("y", F32, [s.rows], s.x * s.k.scalar("gain", F32)), // here
        "`y` has the axes [rows], but is given a value (f32) made from `gain`, `x`, which also varies along \
         `columns`",
        "reduce over `columns`, as with `sum`, or add it to the axes of `y`",
    );
    check(
        |s| ops::softmax(s.x.sum(s.columns), s.columns), // here
        "cannot reduce along `columns`: the value varies only along [rows]",
        "name one of those axes; an axis is gone once it has been reduced",
    );
    check(
        |s| s.k.input("square", F32, [s.rows, s.rows]), // here
        "the axes of `square` name `rows` twice",
        "for a second axis of the same length, declare one with `.exactly(first.length())`",
    );
}

#[test]
fn arguments() {
    check(
        |s| (s.k.scalar("a\nb", F32), s.k.input("a\nb", F32, [])), // here
        "there are two arguments named `a\\nb`",
        "rename one, or use the first one's handle again",
    );
    check(
        |s| s.k.axis("rows"), // here
        "there are two axes named `rows`",
        "rename one, or use the first one's handle again",
    );
    check(
        |s| s.k.inout("state", F32, []).read(), // here
        "inout `state` is never written",
        "call `write` on it, or declare it with `input`",
    );
    check(
        |s| [s.k.inout("state", F32, []); 2].map(|state| state.write(1)), // here
        "inout `state` is written twice",
        "write the final value once; `read` always gives the values from before the call",
    );
    let error = Program::build("p", |_| {}).unwrap_err();
    assert!(error.to_string().contains("nothing is written") && error.location().file() == file!());
}

#[test]
fn types() {
    check(
        |s| s.k.output("q", I8, [s.rows, s.columns], s.x), // here
        "`q` holds i8, but is given `x` (f32)",
        "`round_to` gives the nearest integer, and `cast` truncates",
    );
    check(
        |s| s.k.input("mask", U8, [s.columns]).select(s.x, 0), // here
        "`select` takes a bool, but is given `mask` (i32)",
        "compare it, as with `.ne(0)`",
    );
    check(
        |s| ops::cross_entropy(s.x, s.k.input("labels", F32, [s.rows]), s.columns), // here
        "indexing takes an integer, but is given `labels` (f32)",
        "declare it with an integer dtype, or `cast` it",
    );
    check(
        |s| s.x.gt(0) & s.x, // here
        "`&` takes bools or integers, but is given `x` (f32)",
        "compare it to get a bool, or `cast` it to an integer",
    );
    check(
        |s| s.k.scalar("seed", U64) + s.rows.index(), // here
        "no type holds both a value (i64) and `seed` (u64)",
        "`cast` one to the other's type",
    );
    check(
        |s| s.k.scalar("id", U32).eq(-1), // here
        "the literal -1 does not fit u32",
        "`cast` the other value to a type that holds it",
    );
    check(
        |s| ops::quantize(s.x, s.columns, F16), // here
        "`quantize` cannot give f16",
        "use f8e4m3, f8e5m2, i4x2, i8 or i16",
    );
}

#[test]
fn lengths_and_splits() {
    check(
        |s| s.columns.exactly(s.k.scalar("used", I64)), // here
        "the length of `columns` cannot be `used` (i64)",
        "a length is made of integers and other axes' lengths; to end a row where a tensor says, use \
         `up_to` or `split_at`",
    );
    check(
        |s| s.columns.exactly(100).split_by(s.k.axis("block").exactly(32)), // here
        "no call can meet this: axis `columns` is split by `block`, whose length must divide its own",
        "check the lengths declared for these axes",
    );
    check(
        |s| s.x.argmax(s.columns.at_most(0)), // here
        "no call can meet this: an argmax over [columns] needs at least an element",
        "check the lengths declared for these axes",
    );
    check(
        |s| s.columns.split_into(s.rows), // here
        "`rows` cannot become a part of `columns`, as the two are already used together",
        "split by a new axis, declared with `.exactly(other.length())`",
    );
    check(
        |s| ["a", "b"].map(|name| s.columns.split_by(s.k.axis(name))), // here
        "`columns` is already split into [columns / a, a]",
        "split one of those parts",
    );
    check(
        |s| s.x.top_k(s.columns, s.k.axis("top")), // here
        "`top` cannot list the places of a top-k",
        "use an axis of its own and of a fixed length, such as `k.axis(\"top\").exactly(8)`",
    );
    check(
        |s| s.rows.multiple_of(0), // here
        "`rows` cannot be a multiple of 0",
        "give a factor from 1 to 2^48",
    );
}

#[test]
fn handles_of_another_program() {
    let mut kept = None;
    Program::build("other", |k| k.output("y", F32, [], *kept.insert(k.scalar("a", F32)))).unwrap();
    for stale in [kept.unwrap(), kept.unwrap() + 1] {
        check(
            |s| s.x + stale, // here
            "a value was made outside this program",
            "handles last for one `Program::build`; share maths as a function that both programs call",
        );
    }
}

#[test]
fn monoids() {
    let sum = || Monoid::new([0], |[a], [b]| [a + b]);
    check(
        |s| Monoid::new([0], move |[a], [b]| [a * s.x + b]).reduce([s.x], s.rows), // here
        "the monoid's combination varies along [rows, columns]",
        "make the value that it captures one more component of the state",
    );
    check(
        |s| sum().reduce([s.x.gt(0)], s.rows), // here
        "value 0 of the monoid's combination is i32, but that of its elements is bool",
        "`cast` one, so that the state keeps its type",
    );
    check(
        |s| sum().with_fold(|tile, [each]| [tile.sum(each)]).reduce([s.x], s.rows), // here
        "the monoid has a fold, which takes states in any order",
        "if that is right, declare it `commutative()`",
    );
    check(
        |s| sum().commutative().with_fold(|_, each| each).reduce([s.x], s.rows), // here
        "value 0 of the fold differs from state to state",
        "combine it over the tile, as with `tile.sum(..)` or `tile.max(..)`",
    );
    check(
        |s| sum().with_fold(|tile, _| [tile.sum(1.into())]).reduce([s.x], s.rows), // here
        "this total reads no state of the tile",
        "a tile may be of any size, so keep a count in the state and total that",
    );
    let kept = Rc::new(Cell::new(Val::from(0)));
    let thief = Rc::clone(&kept);
    let leaky = Monoid::new([0], move |[a], [b]| [thief.replace(a) + b]);
    check(
        |s| (leaky.reduce([s.x], s.rows), s.k.output("y", F32, [], kept.get())), // here
        "a monoid's state is used outside its closure, as an index, or in another reduction",
        "use the values that `reduce` returns",
    );
    let capturing = |outer: Val| Monoid::new([0], move |_, [b]| [outer + b]); // here
    check(
        |Start { x, rows, .. }| {
            Monoid::new([0], move |[a], _| capturing(a).reduce([x], rows)).reduce([x], rows)
        },
        "a monoid's state is used outside its closure, as an index, or in another reduction",
        "use the values that `reduce` returns",
    );
}

#[test]
fn limits() {
    let unrolled = "a Rust loop is unrolled; make it an axis and reduce over that";
    let divide = "divide the work among several programs";
    let errors = [
        check(
            |s| (0..1000).fold(s.x, |x, _| x + 1), // here
            "there are more than 1000 operations in one chain",
            unrolled,
        ),
        check(
            |s| (0..30_000).map(|term| s.x + term).collect::<Vec<_>>(), // here
            "there are more than 50000 operations",
            unrolled,
        ),
        check(
            |s| (0..47).map(|at| s.k.axis(at.to_string())).collect::<Vec<_>>(), // here
            "there are more than 48 axes",
            divide,
        ),
        check(
            |s| (0..47).map(|at| s.k.scalar(at.to_string(), F32)).collect::<Vec<_>>(), // here
            "there are more than 48 arguments",
            divide,
        ),
        check(
            |s| s.k.input("deep", F32, [s.rows; 9]), // here
            "there are more than 8 dims in a tensor",
            "merge neighbouring dims into one, and split its axis where the parts matter",
        ),
        check(
            |s| s.rows.exactly((0..60).fold(s.columns.length(), |n, _| n * n + 1)), // here
            "there are more than 32 factors in a length, multiplied out",
            "leave the axis's length unknown, and give it with each call",
        ),
        check(
            |s| Monoid::new([0; 33], |a, _| a).reduce([s.x; 33], s.rows), // here
            "there are more than 32 values in a monoid's state",
            "use several monoids, or let the elements vary along one more axis",
        ),
        check(
            |s| s.x.top_k(s.columns, s.k.axis("top").exactly(2049)), // here
            "there are more than 2048 places in a top-k",
            "for more places, use `sort_descending` and `argsort_descending`",
        ),
    ];
    assert!(errors.iter().all(ProgramError::is_limit));
}

#[test]
fn keys_ranks_and_draws() {
    check(
        |s| s.x.sum_by(s.columns, s.columns.index(), s.rows), // here
        "`rows` cannot list the bins, as the elements or their keys vary along it",
        "give the bins an axis of their own, declared with `.exactly(other.length())` if need be",
    );
    check(
        |s| s.x.kth_largest(s.columns, s.columns.index()), // here
        "the rank that is wanted along `columns` varies along that axis",
        "give one for each row, or `sort` the row",
    );
    check(
        |s| s.k.inout("table", F32, [s.rows]).write_at(s.columns, 0, 1.0), // here
        "cannot write along `columns`: `table` is declared with the dims [rows]",
        "name one of those",
    );
    check(
        |s| s.k.inout("table", F32, [s.rows]).write_at([], 0, 1.0), // here
        "an index into `table` needs an axis to count along",
        "name one of its axes, or use `write`",
    );
    check(
        |s| ops::Sampler::new(s.x, s.columns).presence_penalty(1.0).draw(Random::new(0, 0)), // here
        "the sampler has a penalty, but no past tokens to apply it to",
        "give them with `history`",
    );
    check(
        |s| {
            let offsets = s.k.input("offsets", I32, [s.k.axis("bounds")]);
            let members = s.columns.split_at(s.k.axis("segments"), offsets);
            ops::Sampler::new(s.x, members).draw(Random::new(0, 0)) // here
        },
        "tokens cannot be drawn from the segments `columns / segments`",
        "give each row the whole vocabulary, and mask logits with minus infinity",
    );
}
