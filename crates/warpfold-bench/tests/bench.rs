//! The suite files, and the commands as a user runs them.

use std::fs;
use std::path::Path;
use std::process::Command;

use warpfold_bench::{Case, Op, suite};

/// Whether the command succeeded, and all that it printed.
fn run(folder: &Path, arguments: &str) -> (bool, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_warpfold-bench"));
    let output = command.args(arguments.split(' ')).current_dir(folder).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// Some columns of a file of results.
fn columns(path: &Path, names: &[&str]) -> Vec<Vec<String>> {
    let mut reader = csv::ReaderBuilder::new().delimiter(b'\t').from_path(path).unwrap();
    let header = reader.headers().unwrap().clone();
    let position = |name: &&str| header.iter().position(|known| known == *name).unwrap();
    let cells = |row: csv::StringRecord| names.iter().map(|name| row[position(name)].to_owned()).collect();
    reader.records().map(Result::unwrap).map(cells).collect()
}

fn folder_with(suite: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("suite.tsv"), suite).unwrap();
    folder
}

#[test]
fn suites_are_read_as_people_save_them() {
    let check = |text: &[u8], expected: Result<&str, &str>| {
        let labels = |entries: Vec<suite::Entry>| entries.iter().map(suite::Entry::label).collect::<Vec<_>>();
        match (suite::parse(text).map(labels), expected) {
            (Ok(found), Ok(expected)) => assert_eq!(found.join(", "), expected),
            (Err(error), Err(part)) => assert!(error.to_string().contains(part), "{error}"),
            (found, _) => panic!("{:?} gave {found:?}", String::from_utf8_lossy(text)),
        }
    };
    let one = Ok("softmax bf16 8x16");
    check(b"op\tdtype\tshape\tregime\nsoftmax\tbf16\t8x16\trows\n", one);
    check(b"\xef\xbb\xbfop\tdtype\tshape\r\nsoftmax\tbf16\t8x16\r\n", one);
    check(b"op\tdtype\tshape\rsoftmax\tbf16\t8x16", one);
    check(b"Shape\tOP \t DType\t\n 8 X 16\tSoftmax\tBF16\t\n", one);
    check(b"\n# a \"note\n\"op\"\t\"dtype\"\t\"shape\"\n\t\t\n\"softmax\"\t\"bf16\"\t\"8x16\"\n\n", one);
    check(b"op\tdtype\tshape\tnote\nsoftmax\tbf16\t8x16\tcaf\xe9\n", one);
    check(b"softmax\tbf16\t8x16\n", one);
    check(b"op,dtype,shape\nsoftmax,bf16,8x16\n", Err("with tabs between"));
    check(b"op\tdtype\tshape\tshape\nsoftmax\tbf16\t8x16\t4x4\n", Err("exactly one column `shape`"));
    check(b"op\tdtype\tshape\n\"softmax\tbf16\t8x16\nsum_all\tf32\t4\n", Err("line 2 opens a quote"));
    check(b"\xff\xfeo\0p\0", Err("UTF-16"));
    check(b"op\tdtype\tshape\n", Err("no cases"));
    check(b"", Err("no cases"));
}

#[test]
fn the_shipped_suites_have_only_cases() {
    for file in fs::read_dir("suites").unwrap() {
        for entry in suite::read(&file.unwrap().path()).unwrap() {
            assert!(entry.case.is_ok(), "{entry:?}");
        }
    }
}

#[test]
fn cases_move_the_bytes_that_the_peers_do() {
    let (cases, peers) = (suite::standard(), columns(Path::new("suites/h100.tsv"), &["bytes", "limit"]));
    assert_eq!(cases.len(), peers.len());
    for ((case, _), peer) in cases.iter().zip(peers) {
        assert_eq!(case.bytes().to_string(), peer[0], "{case}");
        // The table has two decimals.
        assert!((case.limit() - peer[1].parse::<f64>().unwrap()).abs() < 0.01, "{case}");
    }
    assert!(Op::ALL.iter().all(|&op| cases.iter().any(|(case, _)| case.key()[0] == op.name())));
}

#[test]
fn explain_is_persistent_only_with_a_proof() {
    // On success, the words of the most general variant's launch. On failure, a part of the error.
    let check = |arguments: &str, expected: Result<&[&str], &str>| {
        let (succeeded, text) = run(Path::new("."), &format!("explain {arguments}"));
        assert_eq!(succeeded, expected.is_ok(), "{arguments}: {text}");
        match expected {
            Ok(words) => {
                let general = &text[text.rfind("variant ").unwrap()..];
                let launch = general.lines().find(|line| line.contains(" XBLOCK=")).unwrap();
                let has = |word: &&str| launch.split(' ').any(|found| found == *word);
                assert!(words.iter().all(has), "{arguments}: {launch}");
            }
            Err(part) => assert!(text.contains(part), "{arguments}: {text}"),
        }
    };
    check("softmax f32 65536x1024", Ok(&["persistent", "RBLOCK=1024"]));
    check("softmax f32 65536x16385", Ok(&["looped"]));
    check("softmax f32 65536x?", Ok(&["looped"]));
    check("softmax f32 65536x1024 --force looped", Ok(&["looped"]));
    check("softmax f32 65536x..4000 --force persistent", Ok(&["persistent", "RBLOCK=4096"]));
    check("softmax f32 65536x..16384 --force persistent", Ok(&["persistent", "RBLOCK=16384"]));
    check("softmax f32 65536x..16385 --force persistent", Err("`columns <= 16384` is not proved"));
    check("softmax f32 65536x? --force persistent", Err("`columns <= 16384` is not proved"));
    check("softmax f32 ?x? --at 65536x1024", Ok(&["persistent"]));
    check("softmax f32 8x? --at 9x100", Err("`rows` is declared with another length"));
    check("softmax f32 8x..64 --at 8x100", Err("columns"));
    check("softmax f32 8x64 --schedule quick", Err("`quick` is not part of a schedule"));
    check("softmax f32 8x64 --launch 2", Err("<--ptx|--ir>"));
    check("softmin f32 8x64", Err("not one of the ops"));
    check("softmax f64 8x64", Err("not one of the dtypes"));
    check("softmax f32 8x-1", Err("not a length"));
    check("cross_entropy f32 64", Err("takes 2 lengths"));
}

#[test]
fn explain_gives_one_launch_as_a_module() {
    let (succeeded, text) = run(Path::new("."), "explain sum_all f32 67108864 --ptx --ir --launch 1");
    assert!(succeeded, "{text}");
    assert_eq!(text.matches(".entry").count(), 1);
    let mut code = text.lines().filter(|line| !line.is_empty() && !line.starts_with("//"));
    assert!(code.next().unwrap().starts_with(".version"));
}

#[test]
fn bench_checks_every_op_and_goes_on_after_a_bad_case() {
    let mut suite = String::from("op\tdtype\tshape\nsoftmin\tf32\t4x4\nsoftmax\tf32\t1000000x1000000\n");
    for (op, dtype) in Op::ALL.iter().zip(["f32", "f16", "bf16"].iter().cycle()) {
        let outer = if op.ranks().contains(&2) { "" } else { "2x" };
        suite += &format!("{op}\t{dtype}\t{outer}5x33\n{op}\t{dtype}\t{outer}3x300\n");
    }
    let folder = folder_with(&suite);
    let (succeeded, text) =
        run(folder.path(), "bench suite.tsv out.tsv --simulator --columns static,dynamic");
    assert!(!succeeded && text.contains("2 of 42 cases failed"), "{text}");
    let rows =
        columns(&folder.path().join("out.tsv"), &["failure", "launches", "static", "dynamic_schedule"]);
    assert!(rows[0][0].contains("not one of the ops") && rows[1][0].contains("too many"), "{rows:?}");
    for row in &rows[2..] {
        assert_eq!(
            row.iter().map(String::is_empty).collect::<Vec<_>>(),
            [true, false, true, false],
            "{row:?}"
        );
    }
}

#[test]
fn bench_tunes_the_selected_case_and_spares_its_suite() {
    let suite = "op\tdtype\tshape\nsum_rows\tf32\t4x64\nsoftmax\tf32\t4x64\n";
    let folder = folder_with(suite);
    let (succeeded, text) =
        run(folder.path(), "bench suite.tsv out.tsv --simulator --tune-ms 20 --only soft");
    assert!(succeeded, "{text}");
    let rows = columns(&folder.path().join("out.tsv"), &["op", "tuned_schedule"]);
    assert!(matches!(&rows[..], [row] if row[0] == "softmax" && row[1].contains("a1=")), "{rows:?}");

    let (succeeded, text) = run(folder.path(), "bench suite.tsv ./suite.tsv --simulator");
    assert!(!succeeded && text.contains("would overwrite"), "{text}");
    assert_eq!(fs::read_to_string(folder.path().join("suite.tsv")).unwrap(), suite);
}

#[test]
fn sweep_tries_candidates_and_listed_schedules() {
    let folder = folder_with(
        "softmax\tf32\t4x64\ta1=32x1x1:whole a0=1x1x1:grid\nsoftmax\tf32\t4x64\tstreamed r=32x1x1\n",
    );
    let sweep = |options: &str| {
        let (succeeded, text) = run(folder.path(), &format!("sweep suite.tsv out.tsv --simulator {options}"));
        assert!(succeeded, "{text}");
        columns(&folder.path().join("out.tsv"), &["rank", "failure", "schedule"])
    };
    let rows = sweep("--top 2");
    assert_eq!(rows.iter().map(|row| row[..2].concat()).collect::<Vec<_>>(), ["0", "1", "2"]);
    assert!(rows[0][2] != rows[1][2] && rows[1][2] != rows[2][2], "{rows:?}");

    let rows = sweep("--schedules suite.tsv --top 0");
    assert!(rows[1][1].contains("not legal"), "{rows:?}");
    assert_eq!(rows[2], ["2", "", "a1=32x1x1:loop a0=1x1x1:grid early"]);
}

#[test]
fn host_finds_its_kernels_in_the_cache_and_few_variants() {
    let folder = tempfile::tempdir().unwrap();
    let (succeeded, text) = run(folder.path(), "host out.tsv --simulator");
    assert!(succeeded, "{text}");
    let figures = fs::read_to_string(folder.path().join("out.tsv")).unwrap();
    let figure = |name: &str| -> f64 {
        figures.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('\t')).unwrap().parse().unwrap()
    };
    assert!(figure("cold_compile_ms") > 0.0 && figure("cached_load_ms") > 0.0, "{figures}");
    assert!((1.0..=4.0).contains(&figure("compiles_for_rows")), "{text}");
    assert!((1.0..=32.0).contains(&figure("compiles_for_widths")), "{text}");
}

#[test]
fn the_whole_programs_are_right_at_a_small_size() {
    let folder =
        folder_with(&fs::read_to_string("suites/programs.tsv").unwrap().replace("\tfull\t", "\tsmall\t"));
    let (succeeded, text) =
        run(folder.path(), "bench suite.tsv out.tsv --simulator --columns static,dynamic");
    assert!(succeeded, "{text}");
    assert_eq!(columns(&folder.path().join("out.tsv"), &["failure"]), [[""]; 34]);
}

#[test]
fn the_cost_model_chooses_well_among_the_checked_in_sweeps() {
    let (succeeded, text) = run(Path::new("sweeps"), "fit h100-static.tsv h100-dynamic.tsv --validate");
    assert!(succeeded, "{text}");
    let regret = |heading: &str, figure: &str| -> f64 {
        let line = text.lines().find(|line| line.contains(heading)).unwrap();
        line.split_once(figure).unwrap().1.split_once('%').unwrap().0.trim().parse().unwrap()
    };
    for heading in ["in use", "left out"] {
        assert!(regret(heading, "median") <= 2.0 && regret(heading, "95th percentile") <= 10.0, "{text}");
    }
}

#[test]
fn drawn_programs_are_right_at_a_small_size_and_move_what_they_should_at_full_size() {
    let folder = tempfile::tempdir().unwrap();
    let (succeeded, text) = run(folder.path(), "draw 5 40 out.tsv --simulator");
    assert!(succeeded, "{text}");
    let rows = columns(&folder.path().join("out.tsv"), &["name", "bound_us", "failure"]);
    assert_eq!(rows.len(), 40);
    for row in rows {
        let case = Case::parse("drawn", "own", row[0].trim_end_matches(":small")).unwrap();
        assert!((32_000_000..=400_000_000).contains(&case.bytes()) && case.bound() >= case.limit(), "{case}");
        assert!(row[1].parse::<f64>().unwrap() > 0.0 && row[2].is_empty(), "{row:?}");
    }
}

#[test]
fn a_plan_far_from_its_limit_is_searched_for_again() {
    // In one, every seed that could transpose spills. In the other, the quickest first launch leaves a slow second one.
    let folder = folder_with("op\tdtype\tshape\ndrawn\town\t311214:65\ndrawn\town\t5150:19\n");
    let (succeeded, text) = run(folder.path(), "plans suite.tsv");
    assert!(succeeded, "{text}");
    fs::write(folder.path().join("out.tsv"), text).unwrap();
    let rows = columns(&folder.path().join("out.tsv"), &["bound_us", "estimate"]);
    assert_eq!(rows.len(), 4);
    assert!(
        rows.iter().all(|row| row[1].parse::<f64>().unwrap() < 1.8 * row[0].parse::<f64>().unwrap()),
        "{rows:?}"
    );
}
