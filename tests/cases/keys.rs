//! Totals by key, and indexed writes.

use warpfold::{Axis, BF16, BOOL, DType, F32, F64, I8, I32, I64, Monoid, U8, U32, U64, Val, ops};

use crate::harness::{Case, Data, check, check_all};

type Total = fn(Val, Axis, Val, Axis) -> Val;

/// It does not commute, so it shows the order of each bin's elements.
pub fn hash_by(x: Val, n: Axis, key: Val, bins: Axis) -> Val {
    let hash = Monoid::new([0, 1], |[a, a_scale], [b, b_scale]| [a * b_scale + b, a_scale * b_scale]);
    hash.reduce_by([x.cast(I32), Val::from(31).cast(I32)], n, key, bins)[0]
}

/// Of `count` rows of a width, whose keys pass both ends of the bins.
fn by_key(dtype: DType, lengths @ [_, bins, _]: [usize; 3], total: Total) -> Case {
    let case = Case::dynamic(lengths, |k, [n, bins, width]| {
        let own = if lengths[2] == 1 { vec![] } else { vec![width] };
        let x = k.input("x", dtype, [&[n], &own[..]].concat());
        let y = total(x, n, k.input("keys", I32, [n]), bins);
        k.output("y", y.dtype(), [&[bins], &own[..]].concat(), y);
    });
    case.data("keys", Data::Between(-3.0, bins as f64 + 3.0)).sample(3)
}

const SUM: Total = |x, n, key, bins| x.sum_by(n, key, bins);
const MAX: Total = |x, n, key, bins| x.max_by(n, key, bins);
const MIN: Total = |x, n, key, bins| x.min_by(n, key, bins);
const MEAN: Total = |x, n, key, bins| x.mean_by(n, key, bins);
const COUNT: Total = |_, n, key, bins| key.bincount(n, bins);

#[test]
fn give_what_a_plain_loop_does() {
    let (nan, infinity) = (f64::NAN, f64::INFINITY);
    let case = Case::dynamic([6, 3], |k, [n, bins]| {
        let (x, keys) = (k.input("x", F32, [n]), k.input("keys", I32, [n]));
        for (name, total) in [("sum", SUM), ("max", MAX), ("mean", MEAN), ("count", COUNT), ("hash", hash_by)]
        {
            k.output(name, F64, [bins], total(x, n, keys, bins));
        }
        k.output("histogram", I32, [bins], x.histogram(n, bins, 1.0, 7.0));
    });
    let case = case.data("x", [1.0, 2.0, 3.0, 4.0, 7.0, 8.0]).data("keys", [2.0, 0.0, 2.0, -1.0, 3.0, 0.0]);
    let case = case.gives("sum", [10.0, 0.0, 4.0]).gives("max", [8.0, -infinity, 3.0]);
    let case = case.gives("mean", [5.0, nan, 2.0]).gives("count", [2.0, 0.0, 2.0]);
    check(case.gives("hash", [70.0, 0.0, 34.0]).gives("histogram", [2.0, 2.0, 1.0]).sample(3));
}

#[test]
fn large_numbers_keep_their_digits() {
    let case = Case::exact([4, 4], |k, [n, bins]| {
        let (times, x) = (k.input("times", I32, [n]), k.input("x", F32, [n]));
        k.output("of_times", I32, [bins], times.histogram(n, bins, 1_700_000_000, 1_700_000_100));
        k.output("of_x", I32, [bins], x.histogram(n, bins, x.min(n), x.max(n)));
        k.output("of_nothing", I32, [bins], (x * 0.0).histogram(n, bins, 0.0, 0.0));
        let signed = (n.index() % 2).eq(0).select(times, -times);
        k.output("mean", F32, [bins], signed.mean_by(n, n.index() / 2, bins));
    });
    let case =
        case.data("times", [0.0, 30.0, 60.0, 90.0].map(|it| 1.7e9 + it)).data("x", [-3e38, 1e36, 1e36, 3e38]);
    let case = case
        .gives("of_times", [1.0; 4])
        .gives("of_x", [1.0, 0.0, 2.0, 1.0])
        .gives("of_nothing", [0.0, 0.0, 0.0, 4.0]);
    check(case.gives("mean", [-15.0, -15.0, f64::NAN, f64::NAN]).sample(1));
}

#[test]
fn of_scalars_in_few_bins_and_many() {
    let totals = [(F32, SUM), (I32, SUM), (F32, MAX), (F64, MIN), (BF16, MEAN), (F32, COUNT), (I8, hash_by)];
    check_all(totals.into_iter().flat_map(|(dtype, total)| {
        [[300, 2, 1], [700, 45, 1], [150, 1100, 1]]
            .map(|lengths| by_key(dtype, lengths, total).data("x", Data::Special(3)))
    }));
}

#[test]
fn of_integers_of_any_bits() {
    let totals = [(U64, SUM), (I64, MAX), (U32, MIN), (I8, MAX), (BOOL, SUM)];
    check_all(totals.map(|(dtype, total)| by_key(dtype, [400, 50, 1], total).data("x", Data::Bits)));
}

#[test]
fn of_whole_rows() {
    let totals = [(F32, SUM), (BF16, MEAN), (F32, MAX), (I32, hash_by)];
    check_all(totals.into_iter().flat_map(|(dtype, total)| {
        [[200, 40, 12], [90, 1100, 4]].map(|lengths| by_key(dtype, lengths, total).sample(2))
    }));
}

#[test]
fn of_more_keys_than_a_block_sorts() {
    check_all([SUM, hash_by].map(|total| by_key(F32, [4500, 40, 1], total).sample(1)));
}

#[test]
fn with_all_keys_equal_or_all_out_of_range() {
    check_all([SUM, MAX, COUNT, hash_by].into_iter().flat_map(|total| {
        [[7.0, 7.0], [-1.0, 50.0], [i32::MIN.into(), i32::MAX.into()]]
            .map(|keys| by_key(F32, [600, 50, 1], total).data("keys", keys).sample(1))
    }));
}

#[test]
fn with_no_elements_or_no_bins() {
    check_all([SUM, MAX, COUNT].into_iter().flat_map(|total| {
        [[0, 50, 1], [100, 0, 1], [0, 50, 4]].map(|lengths| by_key(F32, lengths, total).sample(0))
    }));
}

#[test]
fn a_key_of_64_bits_does_not_wrap_into_the_bins() {
    let case = Case::dynamic([100, 40], |k, [n, bins]| {
        k.output("counts", I32, [bins], k.input("keys", I64, [n]).bincount(n, bins));
    });
    check(case.data("keys", [2f64.powi(32) + 3.0, -(2f64.powi(32))]).gives("counts", [0.0]).sample(1));
}

#[test]
fn a_histogram_of_bytes_shares_a_launch_with_its_maths() {
    let case = Case::exact([3, 5000, 256], |k, [images, pixels, bins]| {
        let level = 255 - k.input("image", U8, [images, pixels]);
        k.output("counts", I32, [images, bins], level.bincount(pixels, bins));
    });
    check(case.data("image", Data::Bits).launches(1).covers(&["copies"]).sample(6));
}

#[test]
fn a_total_applies_back_to_each_element() {
    check_all([[100, 7], [300, 90], [4500, 60]].map(|lengths| {
        let case = Case::dynamic(lengths, |k, [n, bins]| {
            let (x, keys) = (k.input("x", F32, [n]), k.input("keys", I32, [n]));
            k.output("y", F32, [n], x - x.max_by(n, keys, bins).at(bins, keys));
        });
        case.data("keys", Data::Between(0.0, lengths[1] as f64)).sample(1)
    }));
}

#[test]
fn a_total_of_a_scan_applies_back_too() {
    let case = Case::dynamic([9, 3], |k, [n, bins]| {
        let (x, keys) = (k.input("x", F32, [n]), k.input("keys", I32, [n]));
        k.output("y", F32, [n], x.cumsum(n).sum_by(n, keys, bins).at(bins, keys));
    });
    check(case.data("x", [1.0]).data("keys", [0.0, 1.0, 2.0]).gives("y", [12.0, 15.0, 18.0]).sample(1));
}

fn written(lengths @ [_, slots, _]: [usize; 3], adds: bool) -> Case {
    let case = Case::dynamic(lengths, |k, [tokens, slots, width]| {
        let (cache, slot) = (k.inout("cache", F32, [slots, width]), k.input("slot", I32, [tokens]));
        let rows = k.input("rows", F32, [tokens, width]);
        if adds { cache.add_at(slots, slot, rows) } else { cache.write_at(slots, slot, rows) }
    });
    case.data("slot", Data::Between(-2.0, slots as f64 + 2.0)).sample(2)
}

#[test]
fn the_last_of_equal_writes_wins_and_one_outside_is_skipped() {
    check_all([(false, [3.0, 9.0, 5.0]), (true, [13.0, 9.0, 14.0])].map(|(adds, after)| {
        let case = written([5, 3, 1], adds).data("slot", [0.0, -1.0, 0.0, 3.0, 2.0]);
        case.data("rows", [1.0, 2.0, 3.0, 4.0, 5.0]).data("cache", [9.0]).gives("cache", after)
    }));
}

#[test]
fn writes_of_any_count() {
    let sizes = [[0, 5, 3], [1, 70, 8], [40, 9, 8], [140, 300, 4]];
    check_all(
        sizes
            .into_iter()
            .flat_map(|lengths| [false, true].map(|adds| written(lengths, adds)))
            .chain([written([4500, 50, 1], false).sample(0)]),
    );
}

#[test]
fn a_write_may_use_what_the_tensor_held() {
    let case = Case::dynamic([50, 60], |k, [moves, slots]| {
        let table = k.inout("table", F32, [slots]);
        let [from, to] = ["from", "to"].map(|name| k.input(name, I32, [moves]));
        k.output("before", F32, [], table.read().sum(slots));
        table.write_at(slots, to, table.read().at(slots, from));
    });
    check(case.data("from", Data::Between(0.0, 60.0)).data("to", Data::Between(0.0, 60.0)).sample(3));
}

#[test]
fn a_norm_a_rotation_and_a_paged_write_are_one_launch() {
    check_all([8, 800].map(|pages| {
        let case = Case::dynamic([20, pages], |k, [tokens, pages]| {
            let [page, heads, width] =
                [("page", 4), ("heads", 2), ("width", 16)].map(|it| k.axis(it.0).exactly(it.1));
            let x = ops::rms_norm(k.input("keys", BF16, [tokens, heads, width]), 1.0, width, 1e-6);
            let [cos, sin] = ["cos", "sin"].map(|name| k.input(name, F32, [tokens, width]));
            let partner = x.at(width, (width.index() + 8) % 16);
            let rotated = x * cos + width.index().lt(8).select(-partner, partner) * sin;
            let slot = k.input("slot", I32, [tokens]);
            k.inout("cache", BF16, [pages, heads, page, width]).write_at([pages, page], slot, rotated);
        });
        case.data("slot", Data::Between(-3.0, 32.0)).launches(1).sample(2)
    }));
}
