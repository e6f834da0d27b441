//! Axes that are split at offsets or cut at lengths, and compaction.

use warpfold::{
    ArgumentError, Axis, BF16, BOOL, Builder, Error, F32, I32, I64, Monoid, Program, Scenario, Tensor, U8,
    U32, U64, Val, ops,
};

use crate::harness::{Case, Data, check, check_all, device};
use crate::monoids::polynomial_hash;
use crate::scans::{ORDERS, running_hash};

/// Empty rows at both ends and in the middle, and one far longer than the rest.
const SKEWED: [usize; 12] = [0, 3, 1, 0, 0, 700, 2, 1, 1, 40, 9, 0];

fn offsets(first: usize, lengths: &[usize]) -> Vec<usize> {
    (0..=lengths.len()).map(|count| first + lengths[..count].iter().sum::<usize>()).collect()
}

fn listed(values: &[usize]) -> Data {
    let values = values.to_vec();
    Data::by(move |at| values[at] as f64)
}

/// `define` is given the tokens, the segments, their members and an axis of `width`. `spare` tokens at each end have no segment.
#[track_caller]
pub fn segmented(
    lengths: &[usize],
    spare: usize,
    width: usize,
    define: impl FnOnce(&Builder, [Axis; 4]),
) -> Case {
    let offsets = offsets(spare, lengths);
    let case = Case::dynamic(
        [offsets[lengths.len()] + spare, offsets.len(), width],
        |k, [tokens, bounds, columns]| {
            let segments = k.axis("segments");
            define(
                k,
                [tokens, segments, tokens.split_at(segments, k.input("offsets", I32, [bounds])), columns],
            );
        },
    );
    case.data("offsets", listed(&offsets))
}

/// Likewise, for rows that are padded to `padded`.
#[track_caller]
pub fn cut(lengths: &[usize], padded: usize, width: usize, define: impl FnOnce(&Builder, [Axis; 4])) -> Case {
    let case = Case::dynamic([padded, lengths.len(), width], |k, [padded, rows, columns]| {
        define(k, [padded, rows, padded.up_to(k.input("lengths", I64, [rows])), columns]);
    });
    case.data("lengths", listed(lengths))
}

/// Both kinds. `define` is given `x`, the ragged axis and the columns, and its result is stored along the axes that remain.
#[track_caller]
fn both(
    dtype: warpfold::DType,
    width: usize,
    per_element: bool,
    define: impl Fn(Val, Axis, Axis) -> Val,
) -> [Case; 2] {
    [
        segmented(&SKEWED, 5, width, |k, [tokens, segments, members, columns]| {
            let y = define(k.input("x", dtype, [tokens, columns]), members, columns);
            k.output("y", y.dtype(), [if per_element { tokens } else { segments }, columns], y);
        }),
        cut(&SKEWED, 300, width, |k, [padded, rows, live, columns]| {
            let y = define(k.input("x", dtype, [rows, padded, columns]), live, columns);
            k.output(
                "y",
                y.dtype(),
                if per_element { vec![rows, padded, columns] } else { vec![rows, columns] },
                y,
            );
        }),
    ]
    .map(|case| case.sample(5))
}

#[test]
fn segments_give_what_a_plain_loop_does() {
    let nan = f64::NAN;
    let case = segmented(&[2, 0, 3], 1, 1, |k, [tokens, segments, members, _]| {
        let x = k.input("x", F32, [tokens]);
        k.output("sum", F32, [segments], x.sum(members));
        k.output("mean", F32, [segments], x.mean(members));
        k.output("best", I64, [segments], x.argmax(members));
        k.output("length", I64, [segments], members.length());
        k.output("last", F32, [segments], x.gather(members, members.length() - 1, -5.0));
        k.output("owner", I64, [tokens], segments.index() + 1);
        k.output("place", I64, [tokens], members.index());
        k.output("running", F32, [tokens], x.cumsum(members));
        k.output("centred", F32, [tokens], x - x.mean(members));
    });
    let case = case.data("x", [9.0, 1.0, 3.0, 2.0, 8.0, 5.0, 9.0]).gives("sum", [4.0, 0.0, 15.0]);
    let case =
        case.gives("mean", [2.0, nan, 5.0]).gives("best", [1.0, -1.0, 1.0]).gives("length", [2.0, 0.0, 3.0]);
    let case = case.gives("last", [3.0, -5.0, 5.0]).gives("owner", [0.0, 1.0, 1.0, 3.0, 3.0, 3.0, 0.0]);
    let case = case
        .gives("place", [0.0, 0.0, 1.0, 0.0, 1.0, 2.0, 0.0])
        .gives("running", [0.0, 1.0, 4.0, 2.0, 10.0, 15.0, 0.0]);
    check(case.gives("centred", [0.0, -1.0, 1.0, -3.0, 3.0, 0.0, 0.0]).sample(8));
}

#[test]
fn a_cut_row_gives_what_a_plain_loop_does() {
    let case = cut(&[2, 0, 9], 3, 1, |k, [padded, rows, live, _]| {
        let x = k.input("x", F32, [rows, padded]);
        k.output("sum", F32, [rows], x.sum(live));
        k.output("best", I64, [rows], x.argmin(live));
        k.output("weights", F32, [rows, padded], ops::softmax(x * 0.0, live));
    });
    let (nan, third) = (f64::NAN, 1.0 / 3.0);
    let case = case.data("x", [3.0, 1.0, nan, nan, nan, nan, 4.0, 5.0, 2.0]).gives("sum", [4.0, 0.0, 11.0]);
    check(
        case.gives("best", [1.0, -1.0, 2.0])
            .gives("weights", [0.5, 0.5, 0.0, 0.0, 0.0, 0.0, third, third, third]),
    );
}

#[test]
fn every_reduction_works_over_a_ragged_axis() {
    let all: [fn(Val, Axis, Axis) -> Val; 11] = [
        |x, n, _| x.sum(n),
        |x, n, _| x.min(n),
        |x, n, _| x.mean(n),
        |x, n, _| x.var(n, 1),
        |x, n, _| x.l2_norm(n),
        |x, n, _| x.logsumexp(n),
        |x, n, _| x.argmax(n),
        |x, n, columns| x.argmin([columns, n]),
        |x, n, _| polynomial_hash(x.cast(I32), &[n]),
        |x, n, _| ((x - x.mean(n)) * (x - x.mean(n))).sum(n),
        |x, n, columns| (ops::softmax(x.sum(columns), n) * x).sum(n),
    ];
    check_all(
        all.into_iter().zip([1, 4].into_iter().cycle()).flat_map(|(it, width)| both(F32, width, false, it)),
    );
}

#[test]
fn results_apply_back_to_each_element() {
    let all: [fn(Val, Axis, Axis) -> Val; 6] = [
        |x, n, _| ops::softmax(x, n),
        |x, n, _| ops::log_softmax(x, n),
        |x, n, columns| ops::layer_norm(x, 2.0, 1.0, [n, columns], 1e-5),
        |x, n, columns| ops::rms_norm(x * x.max(n).maximum(1.0), 1.0, columns, 1e-5),
        |x, n, _| ops::CrossEntropy::new(x, n.length() / 2, n).gradient(),
        |x, n, _| x - x.gather(n, n.index() - 1, 0.0),
    ];
    check_all(all.into_iter().flat_map(|it| both(BF16, 3, true, it)));
}

#[test]
fn each_order_of_scan_starts_afresh_in_each_row() {
    check_all(
        ORDERS.into_iter().flat_map(|order| both(I32, 2, true, move |x, n, _| running_hash(x, order(n)))),
    );
}

#[test]
fn a_top_k_leaves_the_places_that_a_row_cannot_fill() {
    check_all([F32, I32].map(|dtype| {
        let case = segmented(&[1, 0, 90, 2], 0, 1, |k, [tokens, segments, members, _]| {
            let places = k.axis("places").exactly(3);
            let (best, at) = k.input("x", dtype, [tokens]).top_k(members, places);
            k.output("best", dtype, [segments, places], best);
            k.output("at", I32, [segments, places], at);
        });
        case.sample(3)
    }));
}

#[test]
fn all_rows_may_be_empty_and_one_may_hold_everything() {
    let shapes: [(&[usize], usize); 5] =
        [(&[0; 70], 0), (&[0; 3], 4), (&[], 4), (&[20_000], 0), (&[0, 9000, 0], 1)];
    check_all(shapes.map(|(lengths, spare)| {
        let case = segmented(lengths, spare, 1, |k, [tokens, segments, members, _]| {
            let x = k.input("x", I32, [tokens]);
            k.output("hash", U32, [segments], polynomial_hash(x, &[members]));
            k.output("below", I32, [tokens], x.max(members) - x);
        });
        case.sample(6)
    }));
}

#[test]
fn segments_may_be_grouped_and_may_part_two_axes() {
    let nested = segmented(&SKEWED, 2, 4, |k, [tokens, sentences, words, bounds]| {
        let documents = k.axis("documents");
        let parts = sentences.split_at(documents, k.input("starts", I32, [bounds]));
        let x = k.input("x", I32, [tokens]);
        k.output("best", I64, [documents], x.sum(words).max(parts));
        k.output("y", I64, [tokens], x - x.sum(words).sum(parts));
    });
    let attention = segmented(&[3, 0, 70, 1], 1, 20, |k, [keys, sequences, members, queries]| {
        queries.split_at(sequences, k.input("firsts", I32, [k.axis("firsts").exactly(5)]));
        let weights = ops::softmax(k.input("q", F32, [queries]) * k.input("k", F32, [keys]) * 0.25, members);
        k.output("y", F32, [queries], (weights * k.input("v", F32, [keys])).sum(members));
    });
    check_all([
        nested.data("starts", [1.0, 1.0, 6.0, 11.0]).sample(4),
        attention.data("firsts", [0.0, 4.0, 6.0, 15.0, 19.0]).sample(8),
    ]);
}

#[test]
fn ragged_rows_can_be_reduced_together() {
    let define = |k: &Builder, x: Val, all: [Axis; 2]| {
        let last = Monoid::new([0.0], |[a], [b]| [b.ne(0).select(b, a)]);
        let totals = [
            x.sum(all),
            x.mean(all),
            x.var(all, 1),
            x.l2_norm(all),
            x.logsumexp(all),
            last.reduce([x], all)[0],
        ];
        for (name, total) in ["sum", "mean", "var", "norm", "lse", "last"].into_iter().zip(totals) {
            k.output(name, F32, [], total);
        }
    };
    let padded = cut(&[2, 0, 1], 3, 1, |k, [padded, rows, live, _]| {
        define(k, k.input("x", F32, [rows, padded]), [live, rows]);
    });
    let packed = segmented(&[2, 0, 1], 0, 1, |k, [tokens, segments, members, _]| {
        define(k, k.input("x", F32, [tokens]), [segments, members]);
    });
    let cases =
        [padded.data("x", [2.0, 6.0, 9.0, 9.0, 9.0, 9.0, 3.0, 9.0, 9.0]), packed.data("x", [2.0, 6.0, 3.0])];
    let lse = [2f64, 6.0, 3.0].map(f64::exp).iter().sum::<f64>().ln();
    check_all(cases.map(|case| {
        [("sum", 11.0), ("mean", 11.0 / 3.0), ("var", 13.0 / 3.0), ("norm", 7.0), ("lse", lse), ("last", 3.0)]
            .into_iter()
            .fold(case, |case, (name, value)| case.gives_within(name, [value], 1e-5))
    }));
}

pub fn paged_attention(lengths: &[usize], pages: usize) -> Case {
    let case = Case::exact(
        [lengths.len(), pages * 4, 4, 8, 2, 40],
        |k, [rows, keys, slots, width, heads, cached]| {
            let (pages, live) = (keys.split_by(slots), keys.up_to(k.input("lengths", I32, [rows])));
            let page = k.input("table", I32, [rows, pages]);
            let [key, value] =
                ["k", "v"].map(|name| k.input(name, BF16, [cached, slots, width]).at(cached, page));
            let scores = (k.input("q", BF16, [rows, heads, width]) * key).sum(width) * 0.125;
            k.output("y", F32, [rows, heads, width], (ops::softmax(scores, live) * value).sum(live));
        },
    );
    case.data("lengths", listed(lengths)).data("table", Data::Between(0.0, 40.0))
}

#[test]
fn paged_attention_stops_at_each_length() {
    check(paged_attention(&[5, 0, 400, 131], 100).sample(40));
}

#[test]
fn a_tables_padding_does_not_pick_the_kernel() {
    let case = |padded: usize| {
        let case = Case::dynamic([3, padded, 50], |k, [bags, ids, words]| {
            let (width, live) = (k.axis("width").exactly(8), ids.up_to(k.input("lengths", I32, [bags])));
            let rows = k.input("weights", F32, [words, width]).at(words, k.input("ids", I32, [bags, ids]));
            k.output("y", F32, [bags, width], rows.max(live));
        });
        case.data("lengths", listed(&[7, 0, 290])).data("ids", Data::Between(0.0, 50.0))
    };
    let variants = |most: usize| {
        let calls = Scenario::new().length("a", 3..=3).length("b", 300..=most).length("c", 50..=50);
        case(most).program.explain(&calls).unwrap().matches("\nvariant ").count()
    };
    assert_eq!(variants(1 << 20), variants(400));
    check_all([300, 9000].map(|padded| case(padded).sample(10)));
}

#[test]
fn a_mask_by_a_length_skips_what_it_masks() {
    let case = |lengths: &[usize]| {
        let case = Case::dynamic([lengths.len(), 2500], |k, [rows, n]| {
            let (x, is_live) = (k.input("x", F32, [rows, n]), n.index().lt(k.input("lengths", I32, [rows])));
            k.output("sum", F32, [rows], is_live.select(x, 0.0).sum(n));
            k.output("max", F32, [rows], is_live.select(x, f64::NEG_INFINITY).max(n));
        });
        case.data("lengths", listed(lengths))
    };
    check(case(&[0, 1, 33, 2499, 2500, 9000, 1024]));

    let long = Scenario::new().length("a", 2000..=2000).length("b", 1 << 20..=1 << 20);
    let explained = case(&[0]).program.explain(&long).unwrap();
    assert!(explained.contains("stops at each row's length, masked loads skipped"), "{explained}");
}

#[test]
fn bad_offsets_act_as_the_manual_says_and_the_reference_names_the_first() {
    let program = segmented(&[1; 5], 0, 1, |k, [tokens, segments, members, _]| {
        let x = k.input("x", I32, [tokens]);
        k.output("sum", I64, [segments], x.sum(members));
        k.output("later", I64, [tokens], x.cumsum(members.reversed()));
    })
    .program;
    let device = device();
    let (kernel, x) = (
        device.compile(&program).unwrap(),
        Tensor::from_slice(&device, &[3000], &Vec::from_iter(0..3000)).unwrap(),
    );
    let run = |offsets: [i32; 6]| {
        let offsets = Tensor::from_slice(&device, &[6], &offsets).unwrap();
        let call = kernel.call().input("x", &x).input("offsets", &offsets);
        let (refusal, outputs) = (call.reference().err(), call.run().unwrap());
        (refusal, ["sum", "later"].map(|name| outputs[name].to_vec::<i64>().unwrap()))
    };
    for (bad, good, first) in [
        ([i32::MIN, -1, 7, 7, 900, 2000], [0, 0, 7, 7, 900, 2000], 0),
        ([5, 2000, 100, 1999, 2500, 0], [5, 2000, 2000, 2000, 2500, 2500], 2),
        ([0, 10, 20, 30, 3001, i32::MAX], [0, 10, 20, 30, 3000, 3000], 4),
    ] {
        let ((refusal, found), (none, wanted)) = (run(bad), run(good));
        assert!(none.is_none() && found == wanted);
        let is_named = matches!(&refusal, Some(Error::Argument(ArgumentError::Offset { name, position, .. })) if name == "offsets" && *position == first);
        assert!(is_named, "{refusal:?}");
    }
}

#[test]
fn compaction_keeps_the_order_and_counts() {
    let small = Case::dynamic([6, 3], |k, [n, room]| {
        let x = k.input("x", F32, [n]);
        k.output("count", I64, [], k.inout("all", F32, [n]).compact(x, x.gt(0), n, n));
        _ = k.inout("first", I32, [room]).compact(n.index(), x.gt(0), n, room);
    });
    let small = small.data("x", [1.0, -1.0, 2.0, 3.0, 0.0, 4.0]).data("all", [9.0]).gives("count", [4.0]);
    let rows = |shape: [usize; 3]| {
        Case::dynamic(shape, |k, [rows, n, width]| {
            let (x, keep) = (k.input("x", BF16, [rows, n, width]), k.input("keep", BOOL, [rows, n]));
            k.output("count", I32, [rows], k.inout("kept", BF16, [rows, n, width]).compact(x, keep, n, n));
        })
        .sample(10)
    };
    let small = small.gives("all", [1.0, 2.0, 3.0, 4.0, 9.0, 9.0]).gives("first", [0.0, 2.0, 3.0]);
    check_all([small, rows([3, 200, 8]), rows([1, 20_000, 1]), rows([2, 0, 3])]);
}

#[test]
fn compaction_stops_at_each_length() {
    let case = Case::dynamic([2, 4], |k, [rows, n]| {
        let (x, live) = (k.input("x", F32, [rows, n]), n.up_to(k.input("lengths", I32, [rows])));
        k.output("count", I64, [rows], k.inout("y", F32, [rows, n]).compact(x, x.gt(0), live, n));
    });
    let case = case.data("x", [1.0, -1.0, 2.0, 3.0]).data("lengths", listed(&[3, 0])).data("y", [9.0]);
    check(case.gives("count", [2.0, 0.0]).gives("y", [1.0, 2.0, 9.0, 9.0, 9.0, 9.0, 9.0, 9.0]));
}

#[test]
fn a_count_past_the_range_of_i64_is_too_large() {
    let case = Case::dynamic([3], |k, [n]| {
        let (x, most) = (k.input("x", F32, [n]), k.input("most", U64, []));
        k.output("live", F32, [], x.sum(n.up_to(most)));
        k.output("kth", F32, [], x.kth_largest(n, most));
    });
    let case = case.data("x", [1.0, 2.0, 4.0]).data("most", [1e19]);
    check(case.gives("live", [7.0]).gives("kth", [f64::NEG_INFINITY]));
}

#[test]
fn attention_stops_at_each_length_however_it_is_cut() {
    let case = Case::dynamic([3, 3, 300, 16], |k, [rows, queries, n, width]| {
        let live = n.up_to(k.input("lengths", I32, [rows]));
        let [key, value] = ["k", "v"].map(|name| k.input(name, BF16, [rows, n, width]));
        let scores = (k.input("q", BF16, [rows, queries, width]) * key).sum(width) * 0.125;
        k.output("y", F32, [rows, queries, width], (ops::softmax(scores, live) * value).sum(live));
    });
    let long = [("a", 3), ("b", 3), ("c", 1 << 14), ("d", 128)];
    let long = long.iter().fold(Scenario::new(), |all, &(axis, length)| all.length(axis, length..=length));
    let explained = case.program.explain(&long).unwrap();
    assert!(explained.contains("stops at each row's length"), "{explained}");
    check(case.data("lengths", listed(&[4, 0, 290])).sample(10));
}

#[test]
fn what_cannot_be_ragged_is_a_mistake() {
    let refuses = |words: &str, define: fn(&Builder, [Axis; 3], Val)| {
        let built = Program::build("wrong", |k| {
            let (tokens, segments) = (k.axis("tokens"), k.axis("segments"));
            let members = tokens.split_at(segments, k.input("offsets", I32, [k.axis("bounds")]));
            define(k, [tokens, segments, members], k.input("x", F32, [tokens]));
        });
        let message = built.unwrap_err().to_string();
        assert!(message.contains(words) && message.contains("ragged.rs"), "{message}");
    };
    refuses("is ragged", |k, [.., members], x| k.output("y", F32, [members], x));
    refuses("is ragged", |_, [.., members], _| _ = members.up_to(3));
    refuses("both ragged", |k, [.., members], x| _ = x.sum([members, k.axis("other").up_to(3)]));
    refuses("cannot be ranked", |_, [_, segments, members], x| _ = x.argmax([segments, members]));
    refuses("varies along that axis", |_, [tokens, ..], x| _ = tokens.up_to(x.cast(I32)));
    refuses("offsets cannot vary", |k, [tokens, ..], x| _ = tokens.split_at(k.axis("other"), x.cast(I32)));
    refuses("count segments", |k, [_, segments, _], _| _ = segments.split_by(k.axis("pair").exactly(2)));
    refuses("cannot reduce along `segments`", |_, [_, segments, members], x| {
        _ = (x - x.max(members)).sum(segments)
    });
}

#[test]
fn a_tensor_can_be_compacted_in_place() {
    let case = Case::dynamic([5], |k, [n]| {
        let x = k.inout("x", F32, [n]);
        k.output("count", I64, [], x.compact(x.read(), x.read().gt(0), n, n));
    });
    check(case.data("x", [-1.0, 2.0, -3.0, 4.0, 5.0]).gives("x", [2.0, 4.0, 5.0, 4.0, 5.0]).sample(3));
}

#[test]
#[ignore = "needs a GPU"]
fn a_captured_call_follows_new_offsets_and_lengths() {
    let program = segmented(&[1; 3], 0, 1, |k, [tokens, segments, members, _]| {
        let x = k.input("x", I32, [tokens]);
        k.output("sums", I64, [segments], x.sum(members));
        k.output("first", I64, [], x.sum(tokens.up_to(members.length().max(segments))));
    })
    .program;
    let (device, count) = (device(), 100_000);
    let (kernel, stream) = (device.compile(&program).unwrap(), device.stream().unwrap());
    let x = Tensor::from_slice(&device, &[count], &vec![2; count]).unwrap();
    let [offsets, sums, first] =
        [(I32, &[4][..]), (I64, &[3]), (I64, &[])].map(|it| Tensor::zeros(&device, it.0, it.1).unwrap());
    let call =
        kernel.call().input("x", &x).input("offsets", &offsets).output("sums", &sums).output("first", &first);
    let scratch = Tensor::zeros(&device, U8, &[call.scratch_bytes().unwrap()]).unwrap();
    let call = call.scratch(&scratch).stream(&stream);
    let graph = stream.capture(|| call.run().map(drop)).unwrap();
    for (ends, wanted) in
        [([0, 10, 10, 100_000], [20, 0, 199_980]), ([5, 70_005, 70_006, 70_006], [140_000, 2, 0])]
    {
        offsets.write(&ends).unwrap();
        device.synchronize().unwrap();
        graph.replay(&stream).unwrap();
        stream.synchronize().unwrap();
        assert_eq!(sums.to_vec::<i64>().unwrap(), wanted);
        assert_eq!(first.to_vec::<i64>().unwrap()[0], wanted.into_iter().max().unwrap());
    }
}

#[test]
fn every_batch_invariant_loop_stops_at_its_segment() {
    type Total = fn(Val, Axis, Axis) -> Val;
    let totals: [Total; 4] = [
        |x, members, _| x.argmax(members),
        |x, members, _| polynomial_hash(x, &[members]),
        |x, members, columns| (x * x.sum(columns)).sum(members),
        |x, members, _| (ops::softmax(x, members) * x).sum(members),
    ];
    check_all(totals.map(|total| {
        let [segments, _] = both(F32, 3, false, total);
        segments.options(|options| options.batch_invariant(true))
    }));
}
