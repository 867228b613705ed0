//! `PROPTEST_CASES` makes a fuzz run of the properties.

use proptest::prelude::*;
use serde_json::json;
use weir_api::FlinkDeploymentSpec;

use super::script::split;
use super::*;
use crate::config::FlinkConfig;
use crate::record::Record;

const INSERT: &str = "INSERT INTO a SELECT * FROM b";

fn texts(script: &str) -> Vec<String> {
    split(0, script).unwrap().iter().map(|statement| statement.text()).collect()
}

fn with<T>(script: &str, ask: impl FnOnce(SqlJob) -> T) -> T {
    ask(SqlJob::parse(&[script.into()]).unwrap())
}

fn digest(script: &str) -> String {
    with(script, |job| job.digest())
}

#[test]
fn a_semicolon_ends_a_statement_only_outside_quotes_and_comments() {
    for (script, expected) in [
        ("a; b", &["a", "b"][..]),
        (";;a;\n;", &["a"]),
        ("a ';''; --'; b", &["a ';''; --'", "b"]),
        ("a `;``'`; \";\"", &["a `;``'`", "\";\""]),
        ("a -- it's; one\r\n b // ';\n; c", &["a\n b", "c"]),
        ("a /* ';\n */ b /**/;/*/;*/", &["a\n    b"]),
        ("a /*+ OPTIONS('p'='/x/*/;') */ b", &["a /*+ OPTIONS('p'='/x/*/;') */ b"]),
        (r"a '\'; b E'\';'", &[r"a '\'", r"b E'\';'"]),
        ("SET a=file:///tmp; b", &["SET a=file:///tmp", "b"]),
        ("\u{feff}a\u{a0}b\t;", &["a b"]),
    ] {
        assert_eq!(texts(script), expected, "{script}");
    }
}

#[test]
fn every_form_of_insert_joins_one_job() {
    let script = "SET 'a' = 'it''s'; SET b=1; SET c = 2; RESET 'c'; SHOW TABLES;\n\
                  create temporary table if not exists `c`.d.`my table` (a INT, b AS a + 1);\n\
                  EXECUTE STATEMENT SET BEGIN INSERT 1; INSERT 2; END;\n\
                  BEGIN STATEMENT SET; INSERT 3; END;\n\
                  EXPLAIN STATEMENT SET BEGIN INSERT 8; INSERT 9; END;\n\
                  \x20EXECUTE INSERT\n4";
    let expected = "-- SET 0 1 1 1 a\nit's\n-- SET 0 1 1 1 b\n1\n\
                    -- DEFINE 0 2 1 1 my table\ncreate temporary table if not exists `c`.d.`my table` (a INT, b AS a + 1)\n\
                    -- INSERT 0 3 29 1\nINSERT 1\n-- INSERT 0 3 39 1\nINSERT 2\n-- INSERT 0 4 22 1\nINSERT 3\n\
                    -- INSERT 0 6 10 2\nINSERT\n4\n";
    assert_eq!(with(script, |job| job.file()), expected);
}

#[test]
fn a_mistake_is_placed_on_its_line() {
    for (script, line, words) in [
        ("USE a;\nSELECT 1", 2, "a bare query"),
        ("\n\n(SELECT 1)", 3, "a bare query"),
        ("\nINSRT INTO a", 2, "begins no statement"),
        ("USE a;\nINSERT 'open;\n\n", 2, "a string is opened and never closed"),
        ("\n/* open", 2, "a comment is opened"),
        ("\nEXECUTE STATEMENT SET BEGIN INSERT a;", 2, "has no END"),
        ("BEGIN STATEMENT SET;\nUSE a; END", 2, "only INSERTs"),
        ("END", 1, "closes no statement set"),
        ("SET 'a' = 'b'\nUSE c", 1, "and then a semicolon"),
        ("CREATE TABLE a WITH ('b' = 'c') AS SELECT 1", 1, "a job of its own"),
        ("delete from a", 1, "DELETE cannot be part of a job"),
        ("INSERT a;\nDROP TABLE a", 2, "before the first INSERT"),
        ("INSERT a;\nSET 'table.exec.state.ttl' = '1h'", 2, "how an earlier one runs"),
        ("SET 'table.a' = 'b'; INSERT a;\nRESET", 2, "how an earlier one runs"),
        ("CREATE MATERIALIZED TABLE a", 1, "a job of its own"),
        ("INSERT U&'a'\n'${secret:a/b}'", 2, "only inside a plain string"),
        ("INSERT\n${secret:a/b}", 2, "only inside a plain string"),
        ("INSERT `${secret:a/b}`", 1, "only inside a plain string"),
        ("INSERT U&'${secret:a/b}'", 1, "only inside a plain string"),
        ("INSERT E'${secret:a/b}'", 1, "only inside a plain string"),
        ("INSERT '\n${secret:a}'", 2, "is not written as"),
    ] {
        let scripts = ["USE a".into(), script.into(), INSERT.into()];
        let mistakes = SqlJob::parse(&scripts).unwrap_err();
        assert!(mistakes[0].place == Some((1, line)) && mistakes[0].message.contains(words), "{script}: {mistakes:?}");
    }
}

#[test]
fn only_comments_and_layout_leave_the_digest_alone() {
    let plain = "SET 'k'='v';INSERT INTO a SELECT f(x,1)+2,y.z FROM b WHERE c>=1e-3 AND d='e f'";
    let laid_out = "-- Why.\nSET k = v;\n\nEXECUTE STATEMENT SET BEGIN\nINSERT INTO a\n  SELECT f( x, 1 ) + 2, y.z /* z */\r\n\
                    FROM b WHERE c >= 1e-3 AND d = 'e f';\nEND;\n";
    assert_eq!(digest(plain), digest(laid_out));
    let (tight, loose) = ("INSERT a=-1, a*-1, a>.5", "INSERT a = -1, a * -1, a > .5");
    assert_eq!(digest(tight), digest(loose));
    assert_ne!(digest("CREATE TABLE t (materialized BOOLEAN); INSERT a"), digest("INSERT a"));
    for (from, to) in [
        ("'e f'", "'e  f'"),
        ("'v'", "'w'"),
        (">=", "> ="),
        ("1e-3", "1e -3"),
        ("FROM b", "FROMb"),
        ("FROM b", "FROM B"),
        ("FROM b", "FROM b /*+ STATE_TTL('b'='1d') */"),
        ("+2", "--2\n"),
    ] {
        assert_ne!(digest(plain), digest(&plain.replace(from, to)), "{to}");
    }
}

#[test]
fn a_plan_is_stored_unless_it_would_hold_a_secret_or_lose_a_hint() {
    let config: FlinkConfig = [("state.checkpoints.dir", "s3://state/")].into_iter().collect();
    let plan = |script: &str| with(script, |job| job.arguments("file", &config).get(1).cloned());
    let table = format!("CREATE TABLE b (a INT) WITH ('password' = '${{secret:a/b}}'); {INSERT} -- '${{secret:c/d}}'");
    assert!(plan(&table).is_some_and(|path| path.starts_with("s3://state/weir-plans/")));
    assert_eq!(with(&table, |job| job.references().count()), 1);
    assert_eq!(plan(&format!("{INSERT} WHERE 'a' = '${{secret:a/b}}'")), None);
    assert_eq!(plan(&format!("{INSERT} /*+ options('a'='b') */")).as_deref(), Some("uncompiled"));

    let mut tuned = config.clone();
    tuned.set("table.exec.state.ttl", "1d");
    assert_ne!(with(&table, |job| job.arguments("file", &tuned).get(1).cloned()), plan(&table));
    let moved = table.replace("${secret:a/b}", "other");
    assert_eq!(with(&table, |job| job.digest_of_queries()), with(&moved, |job| job.digest_of_queries()));
}

#[test]
fn only_the_first_words_tell_what_a_statement_creates() {
    let table = |script: &str| split(0, script).unwrap()[0].table();
    assert_eq!(table("CREATE OR REPLACE TEMPORARY TABLE a").as_deref(), Some("a"));
    assert_eq!(table("CREATE OR OR OR OR TABLE a"), None);
}

#[test]
fn only_a_catalog_in_memory_is_not_outside() {
    let opens = |ddl: &str| with(&format!("{ddl}; {INSERT}"), |job| job.opens_a_catalog(&FlinkConfig::default()));
    assert!(opens("CREATE CATALOG c WITH ('type' = 'hive')") && opens("SET 'table.catalog-store.kind' = 'file'"));
    assert!(!opens("CREATE CATALOG c WITH ('type' = 'generic_in_memory')") && !opens("USE CATALOG c"));
}

#[test]
fn a_long_script_is_recorded_compressed_and_a_short_one_as_it_is() {
    for (repeats, is_packed) in [(1000, false), (20_000, true)] {
        let job = json!({ "entryClass": "weir.Sql", "args": ["-- \"é\"\n", format!("{INSERT};\n").repeat(repeats)] });
        let spec: FlinkDeploymentSpec = serde_json::from_value(json!({ "job": job })).unwrap();
        let text = Record { spec: spec.clone(), first: false }.encode();
        assert_eq!(!text.contains(INSERT), is_packed);
        assert_eq!(Record::<FlinkDeploymentSpec>::parse(&text).unwrap().spec.job.unwrap().args, spec.job.unwrap().args);
        let damaged = text.replace(packed::MARK, &format!("{}AAAA", packed::MARK));
        assert_eq!(Record::<FlinkDeploymentSpec>::parse(&damaged).is_err(), is_packed);
    }
}

/// Tokens that are whole, whatever is inside them.
fn token() -> impl Strategy<Value = String> {
    let inner = || r#"([;'`"\\\n é]|--|/\*|\*/|//|END){0,6}"#;
    prop_oneof![
        "[a-z_][a-z0-9]{0,3}|[0-9]{1,2}|[(),=+<.]",
        inner().prop_map(|text| format!("'{}'", text.replace('\'', "''"))),
        inner().prop_map(|text| format!("`{}`", text.replace('`', "``"))),
    ]
}

fn gap() -> impl Strategy<Value = String> {
    r#"( |\t|\r\n| --[;'`"/* ]{0,4}\n| //[;'`]{0,3}\n| /\* [;'`"\n-]{0,4}\*/){1,2}"#
}

/// Pieces that mean something to the lexer or to the sorting of statements, in any order.
const PIECES: &str = r#"([;'`"\\\n\r ()=.:,&é😀E]|--|/\*|/\*\+|\*/|//|\$|\$\{secret:|a/b\}|a|SET |RESET |INSERT |CREATE |TABLE |IF |EXECUTE |STATEMENT SET |BEGIN |END|EXPLAIN |CATALOG ){0,16}"#;

proptest! {
    #[test]
    fn statements_come_back_as_they_were_written(
        written in prop::collection::vec(prop::collection::vec((gap(), token()), 1..6), 0..5),
    ) {
        let join = |statement: &Vec<(String, String)>| statement.iter().map(|(gap, it)| format!("{gap}{it}")).collect::<String>();
        let script = written.iter().map(join).collect::<Vec<_>>().join(";");
        let found = split(0, &script).unwrap();
        let tokens: Vec<Vec<_>> = found.iter().map(|it| it.tokens.iter().map(|token| token.text).collect()).collect();
        let expected: Vec<Vec<_>> = written.iter().map(|it| it.iter().map(|(_, token)| token.as_str()).collect()).collect();
        prop_assert_eq!(tokens, expected);
        for token in found.iter().flat_map(|statement| &statement.tokens) {
            prop_assert_eq!(token.line, 1 + script[..token.offset].matches('\n').count());
        }
    }

    #[test]
    fn what_flink_is_given_has_the_same_tokens_on_the_same_lines(script in PIECES) {
        for statement in split(0, &script).unwrap_or_default() {
            let text = statement.text();
            let again = split(0, &text).unwrap();
            let places = |it: &statement::Statement| {
                it.tokens.iter().map(|token| (token.text.to_owned(), token.line - it.line())).collect::<Vec<_>>()
            };
            prop_assert_eq!(again.iter().map(places).collect::<Vec<_>>(), [places(&statement)]);
            prop_assert_eq!(again[0].canonical(true), statement.canonical(true));
        }
    }

    #[test]
    fn any_text_is_a_job_or_has_a_mistake(script in prop_oneof![PIECES, ".{0,40}"]) {
        let spans: Vec<_> = literals(&script).into_iter().map(|literal| literal.span).collect();
        prop_assert!(spans.iter().all(|span| script.get(span.clone()).is_some()));
        prop_assert!(spans.windows(2).all(|pair| pair[0].end <= pair[1].start));
        match SqlJob::parse(&[script, INSERT.into()]) {
            Ok(job) => prop_assert!(job.file().trim_end().ends_with(INSERT) && job.digest_of_queries().len() == 32),
            Err(mistakes) => prop_assert!(mistakes[0].place.is_some_and(|(script, _)| script == 0)),
        }
    }

    #[test]
    fn no_secret_ends_a_literal_or_adds_a_statement(before in PIECES, after in PIECES, value in PIECES) {
        let scripts = [format!("INSERT {before}'${{secret:a/b}}'{after}")];
        let Ok(job) = SqlJob::parse(&scripts) else { return Ok(()) };
        for statement in job.statements() {
            let resolved = statement.text().replace("${secret:a/b}", &value.replace('\'', "''"));
            let kinds = |it: &statement::Statement| it.tokens.iter().map(|token| token.kind).collect::<Vec<_>>();
            if !statement.text().contains("$${secret:") {
                prop_assert_eq!(split(0, &resolved).unwrap().iter().map(kinds).collect::<Vec<_>>(), [kinds(statement)]);
            }
        }
    }
}
