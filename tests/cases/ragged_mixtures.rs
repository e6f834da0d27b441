//! Ragged axes beside the rest of the language. The reference shares the DSL's meaning, so each answer here is written out.

use warpfold::{Axis, Builder, Device, F8E4M3, F32, I32, Program, Random, Tensor, Val, ops};

use crate::harness::{Case, check, check_all};
use crate::ragged::{cut, segmented};

/// Two rows of two, cut at `lengths`. `define` is given `x`, the rows, the live axis and the padded one.
#[track_caller]
fn two_rows(lengths: [usize; 2], x: [f64; 4], define: impl FnOnce(&Builder, Val, [Axis; 3])) -> Case {
    let case = cut(&lengths, 2, 1, |k, [padded, rows, live, _]| {
        define(k, k.input("x", F32, [rows, padded]), [rows, live, padded])
    });
    case.data("x", x).sample(2)
}

/// The tokens 1 to 7 in segments of two and three, with one spare at each end.
#[track_caller]
fn two_segments(define: impl FnOnce(&Builder, Val, [Axis; 4])) -> Case {
    let case = segmented(&[2, 3], 1, 3, |k, axes| define(k, k.input("x", F32, [axes[0]]), axes));
    case.data("x", [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]).sample(2)
}

#[test]
fn attention_keeps_to_its_own_keys() {
    let case = segmented(&[1, 1], 0, 1, |k, [keys, sequences, own, _]| {
        let queries = k.axis("queries").exactly(2);
        queries.split_at(sequences, k.input("starts", I32, [k.axis("ends").exactly(3)]));
        let (q, key) = (k.input("q", F32, [queries]), k.input("k", F32, [keys]));
        let weights = ops::softmax(q * key, own);
        let [dq, dk] = k.gradient((weights * key.stop_gradient()).sum(own), 1.0, [q, key]);
        k.output("weights", F32, [queries, keys], weights);
        k.output("total", F32, [], (q * key).sum([queries, own]));
        k.output("dq", F32, [queries], dq);
        k.output("dk", F32, [keys], dk);
    });
    let case = case.data("starts", [0.0, 1.0, 2.0]).data("q", [1.0, 3.0]).data("k", [1.0, 2.0]);
    let case = case.gives_within("weights", [1.0, 0.0, 0.0, 1.0], 1e-6).gives("total", [7.0]);
    check(case.gives_within("dq", [0.0; 2], 1e-5).gives_within("dk", [0.0; 2], 1e-5).sample(2));
}

#[test]
fn a_sequence_has_the_gradient_of_its_own_pairs() {
    let case = segmented(&[1, 0, 1], 0, 1, |k, [keys, sequences, own, _]| {
        let queries = k.axis("queries").exactly(2);
        queries.split_at(sequences, k.input("starts", I32, [k.axis("ends").exactly(4)]));
        let (scores, scale) =
            (k.input("q", F32, [queries]) * k.input("k", F32, [keys]), k.input("scale", F32, [sequences]));
        k.output("y", F32, [sequences], k.gradient((scores * scale).sum(own), 1.0, [scale])[0]);
        k.output("mean", F32, [], scores.mean([queries, own]));
    });
    let case = case.data("starts", [0.0, 1.0, 1.0, 2.0]).data("q", [1.0, 10.0]).data("k", [2.0, 3.0]);
    check(case.gives("y", [2.0, 0.0, 30.0]).gives("mean", [16.0]).sample(2));
}

#[test]
fn each_segment_has_its_own_rank() {
    let case = two_segments(|k, x, [_, segments, members, _]| {
        k.output("median", F32, [segments], x.median(members));
        k.output("chosen", F32, [segments], x.kth_largest(members, segments.index() + 1));
    });
    check(case.gives("median", [2.0, 5.0]).gives("chosen", [3.0, 5.0]));
}

#[test]
fn padding_reaches_no_result() {
    let case = two_rows([2, 1], [1.0, 3.0, 2.0, f64::NAN], |k, x, [rows, live, padded]| {
        let (mean, rstd) = (x.mean(live), Val::from(1.0));
        let (_, dw, db) = ops::layer_norm_backward(x, x, 1.0, mean, rstd, rows, live);
        k.output("dw", F32, [padded], dw);
        k.output("db", F32, [padded], db);
        k.output("rms", F32, [padded], ops::rms_norm_backward(x, x, 1.0, rstd, rows, live).1);
        k.output("kept", F32, [rows, padded], ops::dropout(x, 0.0, [rows, live], Random::new(1, 0)));
    });
    let case = case.gives("dw", [-1.0, 3.0]).gives("db", [3.0, 3.0]).gives("rms", [5.0, 9.0]);
    check(case.gives("kept", [1.0, 3.0, 2.0, 0.0]));
}

#[test]
fn rows_together_have_the_statistics_of_their_elements() {
    let offset = two_rows([2, 2], [1.0, 2.0, 3.0, 4.0].map(|it| it + 1e7), |k, x, [rows, live, _]| {
        k.output("y", F32, [], x.cast(I32).var([rows, live], 0));
    });
    let constant = two_rows([2, 1], [0.0, 0.0, 0.0, 5.0], |k, x, [rows, live, padded]| {
        k.output("y", F32, [rows, padded], k.gradient(x.std([rows, live], 0), 1.0, [x])[0]);
    });
    let keyed = two_rows([2, 1], [1.0, 2.0, 6.0, 9.0], |k, x, [rows, live, _]| {
        let bins = k.axis("bins").exactly(1);
        k.output("y", F32, [bins], x.mean_by([rows, live], rows.index() / 2, bins));
    });
    let cases = [offset.gives("y", [1.25]), constant.gives("y", [0.0; 4]), keyed.gives("y", [3.0])];
    check_all(cases);
}

#[test]
fn cut_rows_draw_the_numbers_of_whole_ones() {
    let case = two_rows([2, 1], [0.0; 4], |k, x, [rows, live, padded]| {
        let [own, whole] = [live, padded].map(|axis| Random::new(1, 0).bits([rows, axis]));
        k.output("y", F32, [rows, padded], own.eq(whole).select(1.0, x));
    });
    check(case.gives("y", [1.0; 4]));
}

#[test]
fn tokens_are_written_to_their_own_segments() {
    let written = [false, true].map(|adds| {
        let case = two_segments(|k, x, [_, segments, members, places]| {
            let padded = k.inout("y", F32, [segments, places]);
            if adds {
                padded.add_at(places, members.index(), x)
            } else {
                padded.write_at(places, members.index(), x)
            }
        });
        case.data("y", [0.0]).gives("y", [2.0, 3.0, 0.0, 4.0, 5.0, 6.0])
    });
    check_all(written);
}

#[test]
fn tokens_with_no_segment_are_left_out() {
    let compacted = two_segments(|k, x, [tokens, _, members, _]| {
        _ = k.inout("y", F32, [tokens]).compact(x, x.ge(x.max(members)), tokens, tokens);
    });
    let shares = two_segments(|k, x, [tokens, segments, members, _]| {
        k.output("y", F32, [tokens], ops::softmax(x * 0.0, [segments, members]));
        k.output("running", F32, [tokens], (x * 100.0).logcumsumexp(members));
    });
    let least = two_segments(|k, x, [tokens, segments, _, bins]| {
        k.output("y", F32, [bins], (x + segments.index()).min_by(tokens, segments.index(), bins));
    });
    check_all([
        least.gives("y", [2.0, 5.0, f64::INFINITY]),
        compacted.data("y", [0.0]).gives("y", [3.0, 6.0, 0.0, 0.0, 0.0, 0.0, 0.0]),
        shares.gives_within("y", [0.0, 0.2, 0.2, 0.2, 0.2, 0.2, 0.0], 1e-6).gives_within(
            "running",
            [0.0, 200.0, 300.0, 400.0, 500.0, 600.0, 0.0],
            1e-3,
        ),
    ]);
}

#[test]
fn a_tokens_own_segment_has_no_second_meaning() {
    let refuses = |words: &str, define: fn(&Builder, [Axis; 2], Val, Val)| {
        let built = Program::build("p", |k| {
            let [tokens, segments] = ["tokens", "segments"].map(|name| k.axis(name));
            tokens.split_at(segments, k.input("offsets", I32, [k.axis("bounds")]));
            define(k, [tokens, segments], k.input("x", I32, [tokens]), k.input("each", I32, [segments]));
        });
        let message = built.unwrap_err().to_string();
        assert!(message.contains(words) && message.contains("ragged_mixtures.rs"), "{message}");
    };
    refuses("cannot be the bins", |_, [tokens, segments], x, _| _ = x.bincount(tokens, segments));
    refuses("what is compacted", |k, [tokens, segments], x, _| {
        _ = k.inout("y", I32, [segments, tokens]).compact(x, x.gt(0), tokens, tokens);
    });
    refuses("varies along that axis", |_, [tokens, _], _, each| _ = tokens.up_to(each));
    refuses("`tokens`", |_, [tokens, _], x, each| _ = x.kth_largest(tokens, each));
    refuses("`tokens`", |_, [tokens, _], x, each| _ = x.quantile(tokens, each));
}

#[test]
fn a_write_for_each_token_takes_its_own_segments_index() {
    let case = two_segments(|k, x, [tokens, segments, members, _]| {
        let (columns, candidates) = (k.axis("columns").exactly(2), k.axis("candidates").exactly(2));
        let table = |name| k.inout(name, F32, [tokens, columns]);
        table("marked").write_at(columns, segments.index(), 1.0);
        table("added").add_at(columns, 0, x.sum(members));
        _ = table("packed").compact(
            candidates.index(),
            candidates.index().le(segments.index()),
            candidates,
            columns,
        );
    });
    let rows = |first: [f64; 2], second: [f64; 2]| {
        [[9.0; 2], first, first, second, second, second, [9.0; 2]].concat()
    };
    let case = ["marked", "added", "packed"].into_iter().fold(case, |case, name| case.data(name, [9.0]));
    let case =
        case.gives("marked", rows([1.0, 9.0], [9.0, 1.0])).gives("added", rows([14.0, 9.0], [24.0, 9.0]));
    check(case.gives("packed", rows([0.0, 9.0], [0.0, 1.0])));
}

#[test]
fn a_scan_of_segments_leaves_out_the_tokens_that_have_none() {
    let case = two_segments(|k, x, [tokens, _, members, _]| {
        let (places, place) = (k.axis("places").exactly(3), x.gt(0).cumsum(members.exclusive()));
        k.output("raised", F32, [tokens], x.cumsum(members) + 1);
        k.output("counts", I32, [places], place.bincount(tokens, places));
        k.inout("last", F32, [places]).write_at(places, place, x);
    });
    let case = case.gives("raised", [0.0, 3.0, 6.0, 5.0, 10.0, 16.0, 0.0]).gives("counts", [2.0, 2.0, 1.0]);
    check(case.gives("last", [4.0, 5.0, 6.0]));
}

#[test]
fn batch_invariant_segments_are_reduced_along_with_another_axis() {
    let case = segmented(&[2, 3], 0, 3, |k, [tokens, segments, members, width]| {
        k.output("y", F32, [segments], k.input("x", F32, [tokens, width]).sum([members, width]));
    });
    check(case.data("x", [1.0]).gives("y", [6.0, 9.0]).options(|it| it.batch_invariant(true)));
}

#[test]
fn a_costly_value_within_segments_is_not_stored_for_later_launches() {
    let case = segmented(&[5, 2, 5], 0, 1, |k, [tokens, segments, members, _]| {
        let [x, w, dy] = ["x", "w", "dy"].map(|name| k.input(name, F32, [tokens]));
        let y = x - (ops::softmax(x, members) * w).sum(members).clamp(-50.0, 50.0) * 0.3;
        let y = ops::layer_norm(y, w, 0.1, members, 0.125);
        let spread = y.std(members, 1);
        let loss = (y * dy).sum(members) + members.length().gt(1).select(spread, 0.0);
        k.output("spread", F32, [segments], spread);
        k.output("dx", F32, [tokens], k.gradient(loss, 1.0, [x])[0]);
    });
    check(
        case.data("w", [0.0])
            .gives("spread", [0.0])
            .gives("dx", [0.0])
            .options(|it| it.batch_invariant(true))
            .sample(0),
    );
}

#[test]
fn a_total_by_key_of_all_segments_has_one_set_of_bins() {
    let case = two_segments(|k, x, [tokens, segments, members, _]| {
        let (bins, key) = (k.axis("bins").exactly(2), tokens.index() % 2);
        k.output("counts", I32, [bins], key.bincount([segments, members], bins));
        k.output("least", F32, [bins], (x + segments.index()).min_by([segments, members], key, bins));
        k.output("means", F32, [bins], x.mean_by([members, segments], segments.index(), bins));
    });
    check(case.gives("counts", [2.0, 3.0]).gives("least", [3.0, 2.0]).gives("means", [2.5, 5.0]));

    let case = Case::exact([100_000, 5000, 128_000], |k, [tokens, segments, vocab]| {
        let members = tokens.split_at(segments, k.input("offsets", I32, [k.axis("bounds").exactly(5001)]));
        k.output("counts", I32, [vocab], k.input("ids", I32, [tokens]).bincount([segments, members], vocab));
    });
    let device = Device::simulator();
    let [ids, offsets] = [100_000, 5001].map(|length| Tensor::zeros(&device, I32, &[length]).unwrap());
    let kernel = device.compile(&case.program).unwrap();
    assert!(kernel.call().input("ids", &ids).input("offsets", &offsets).scratch_bytes().unwrap() < 64 << 20);
}

#[test]
fn a_sampler_over_the_tokens_counts_those_with_no_segment() {
    let case = two_segments(|k, x, [tokens, _, members, _]| {
        let (sampler, places) =
            (ops::Sampler::new((x * 0.0).cumsum(members), tokens), k.axis("places").exactly(1));
        k.output("best", F32, [places], sampler.top_log_probabilities(places).0);
        k.output("token", I32, [], sampler.temperature(0.0).draw(Random::new(1, 0)));
    });
    check(case.gives_within("best", [-(7f64.ln())], 1e-6).gives("token", [0.0]));
}

#[test]
fn a_token_with_no_segment_has_no_group_when_all_groups_are_empty() {
    let case = two_segments(|k, x, [tokens, segments, ..]| {
        let groups = k.axis("groups").exactly(1);
        segments.split_at(groups, k.input("starts", I32, [k.axis("ends").exactly(2)]));
        k.output("y", F32, [tokens], x + k.input("w", F32, [groups]));
    });
    check(case.data("starts", [0.0]).gives("y", [0.0]));
}

#[test]
fn a_nan_in_a_row_does_not_reach_its_quantised_padding() {
    let case = two_rows([1, 1], [f64::NAN, 3.0, 448.0, 5.0], |k, x, [rows, live, padded]| {
        let values = ops::quantize(x, live, F8E4M3).0.cast(F32);
        k.output("is_zero", F32, [rows, padded], values.eq(0.0).cast(F32));
    });
    check(case.gives("is_zero", [0.0, 1.0, 0.0, 1.0]));
}
