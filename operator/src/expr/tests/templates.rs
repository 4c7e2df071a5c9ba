use serde_json::json;

use super::{assert_refused, one};

fn source(template: &str) -> String {
    json!({"templates": [template]}).to_string()
}

#[track_caller]
fn assert_renders(cases: &[(&str, &str)]) {
    for (template, wanted) in cases {
        assert_eq!(one(&source(template)).as_deref(), Ok(*wanted), "{template}");
    }
}

#[test]
fn fields_print_and_missing_ones_print_nothing() {
    assert_renders(&[
        ("", ""),
        ("no actions }} é", "no actions }} é"),
        ("{{ .metadata.name }}:{{.spec.replicas}}/{{ .spec.ratio }}", "web-1:3/0.5"),
        ("[{{ .spec.absent.deeper }}{{ .spec.nothing }}]", "[]"),
        ("{{ .spec.big }} {{ .spec.paused }} {{ .spec.ports.1 }}", "9007199254740993 false 443"),
        ("{{ (index .spec.containers 0).image }} {{ $.status.phase }}", "shop/app:2 Running"),
    ]);
}

#[test]
fn text_from_the_object_is_never_read_as_a_template() {
    assert_renders(&[("<{{ .spec.tricky }}>", "<a\"b\n{{ .spec.replicas }}>")]);
}

#[test]
fn literals_comments_and_trimming_are_gos() {
    assert_renders(&[
        (r#"{{ "}}\t\"\u00e9" }}{{ `{{\n` }}"#, "}}\t\"é{{\\n"),
        (
            "{{ -3 }} {{ 1.5e2 }} {{ .5 }} {{ 0x1f }} {{ 0644 }} {{ 1_000 }}",
            "-3 150 0.5 31 420 1000",
        ),
        ("a \n{{- 1 -}}\n b {{-2}}", "a1b -2"),
        ("a{{/* }} */}}b {{- /* c */ -}} d", "abd"),
    ]);
}

#[test]
fn blocks_branch_and_loop() {
    assert_renders(&[
        ("{{ if .spec.paused }}a{{ else if .spec.none }}b{{ else }}c{{ end }}", "c"),
        ("{{ if 0 }}a{{ else if .spec.env }}b{{ end }}.", "b."),
        (
            "{{ with .spec.absent }}a{{ else with .spec.env }}{{ .A }}{{ $.spec.replicas }}{{ end }}",
            "13",
        ),
        ("{{ range .spec.containers }}{{ .name }};{{ end }}", "app;log;"),
        ("{{ range $k, $v := .spec.env }}{{ $k }}={{ $v }} {{ end }}", "A=1 B=2 "),
        ("{{ range $i, $p := .spec.ports }}{{ if $i }},{{ end }}{{ $p }}{{ end }}", "80,443"),
        ("{{ range .spec.absent }}a{{ else }}none{{ end }}", "none"),
        (
            "{{ range 9 }}{{ if eq . 1 }}{{ continue }}{{ else if eq . 3 }}{{ break }}{{ end }}{{ . }}{{ end }}",
            "02",
        ),
        ("{{ $n := 0 }}{{ range $p := .spec.ports }}{{ $n = add $n $p }}{{ end }}{{ $n }}", "523"),
        ("{{ $a := 1 }}{{ if $a := 2 }}{{ $a }}{{ end }}{{ $a }}", "21"),
    ]);
}

#[test]
fn sentinels_print_as_text_and_act_as_booleans() {
    assert_renders(&[
        ("{{ generationChanged }} {{ labelsChanged }}", "true false"),
        ("{{ if labelsChanged }}a{{ else }}b{{ end }}", "b"),
        (r#"{{ eq generationChanged "true" }} {{ eq labelsChanged false }}"#, "true true"),
        ("{{ phase.from }}→{{ phase.to }}", "Pending→Running"),
    ]);
}

#[test]
fn logic_and_comparisons_work_across_kinds_of_number() {
    assert_renders(&[
        (r#"{{ and 1 "a" }} {{ and 1 0 2 }} {{ or 0 "" "b" }} {{ not .spec.none }}"#, "a 0 b true"),
        ("{{ or true (div 1 0) }} {{ and false (div 1 0) }} {{ 5 | and 1 }}", "true false 5"),
        (
            r#"{{ eq .status.phase "A" "B" "C" "Running" }} {{ ne .spec.replicas 3.0 }}"#,
            "true false",
        ),
        (r#"{{ eq .spec.absent "" }} {{ eq .spec.absent 0 }} {{ eq "" 0 }}"#, "true true false"),
        ("{{ lt 1 1.5 }} {{ lt 1 1 }} {{ le 1 1 }} {{ le 2 1 }}", "true false true false"),
        (
            "{{ gt 10 .spec.count }} {{ gt 1 1 }} {{ ge 1 1 }} {{ ge .spec.absent 1 }}",
            "true false true false",
        ),
        (r#"{{ lt "10" "9" }} {{ eq .spec.env .spec.env }}"#, "true true"),
    ]);
}

#[test]
fn functions_measure_pick_convert_and_count() {
    assert_renders(&[
        (
            "{{ len .spec.ports }} {{ len .spec.env }} {{ len .status.phase }} {{ len .no }}",
            "2 2 7 0",
        ),
        (r#"{{ index .metadata.labels "app.kubernetes.io/name" }}"#, "store"),
        (
            r#"{{ index . "spec" "containers" 1 "name" }}{{ .spec.ports.5 }}{{ index .no 1 }}"#,
            "log",
        ),
        (
            r#"{{ default "x" .no }} {{ default 1 .spec.replicas }} {{ "" | default "y" | toUpper }}"#,
            "x 3 Y",
        ),
        (r#"{{ toInt "42" }} {{ toInt 2.9 }} {{ toInt true }} {{ toInt .no }}"#, "42 2 1 0"),
        (
            r#"{{ toFloat "1.50" }} {{ toBool "yes" }} {{ toBool .no }} {{ len (toString 100) }}"#,
            "1.5 true false 3",
        ),
        (
            r#"{{ toJson .spec.ports }} {{ toJson "a\"" }} {{ toLower "ÀB" }}"#,
            r#"[80,443] "a\"" àb"#,
        ),
        (
            "{{ add 1 .spec.count }} {{ sub 1 2 }} {{ mul .spec.ratio 3 }} {{ div 7 2 }}",
            "8 -1 1.5 3",
        ),
        (r#"{{ print 1 2 "a" 3 }}"#, "1 2a3"),
        (
            "{{ podCount .status.child }} {{ readyPodCount .status.child }} {{ podCount .no }}",
            "3 2 0",
        ),
        ("{{ hasCrashingPod .status.child }} {{ hasCrashingPod .no }}", "true false"),
    ]);
}

#[test]
fn printf_has_gos_verbs_widths_and_flags() {
    assert_renders(&[
        (
            r#"{{ printf "%s-%d %v %t 100%%" .metadata.name .spec.replicas 0.5 true }}"#,
            "web-1-3 0.5 true 100%",
        ),
        (r#"{{ printf "%05d|%-4s|%4s|%.2s|%+d" -42 "a" "é" "abc" 1 }}"#, "-0042|a   |   é|ab|+1"),
        (r#"{{ printf "%.2f %f %.1e" 3.14159 1 1500 }}"#, "3.14 1.000000 1.5e+03"),
        (
            r#"{{ printf "%x %X %o %b %x %q" 255 255 8 5 "hi" "a\n" }}"#,
            r#"ff FF 10 101 6869 "a\n""#,
        ),
        (r#"{{ .spec.replicas | printf "%s=%d" "n" }}"#, "n=3"),
    ]);
}

#[test]
fn clock_functions_take_a_zone() {
    // Noon on a Wednesday in UTC.
    assert_renders(&[
        (r#"{{ weekday }} {{ weekend }} {{ weekday "Pacific/Auckland" }}"#, "true false true"),
        (r#"{{ timeInWindow "12:00" "13:00" }} {{ timeInWindow "08:00" "12:00" }}"#, "true false"),
        (r#"{{ timeInWindow "21:00" "02:00" "Asia/Tokyo" }}"#, "true"),
        (r#"{{ .spec.zone | timeInWindow "21:00" "02:00" }}"#, "true"),
    ]);
}

#[test]
fn a_bad_template_is_refused_at_load_with_its_cause() {
    for (template, cause) in [
        ("a {{ .b", "`{{ .b`: there is no closing }}"),
        ("{{ .b }", "no closing }}"),
        ("{{ }}", "a value is missing"),
        ("{{ if 1 }}a", "no {{ end }}"),
        ("{{ end }}", "no if, range or with"),
        ("{{ if 1 }}{{ else }}{{ else }}{{ end }}", "follows an else"),
        ("{{ break }}", "outside a range"),
        ("{{ (1 }}", "a ( has no )"),
        ("{{ 1) }}", "a ) has no ("),
        ("{{ \"a }}", "never closed"),
        ("{{ 'a' }}", "double quotes"),
        ("{{\u{a0}.a }}", "no-break space"),
        ("{{ 1x }}", "not a number"),
        ("{{ .a == 1 }}", "write eq"),
        ("{{ .a .b }}", "only a function takes arguments"),
        ("{{ .labels.my-app }}", "write index"),
        ("{{ spec.replicas }}", "a field starts with a dot"),
        ("{{ $x }}", "$x is not declared"),
        ("{{ if $x := 1 }}{{ end }}{{ $x }}", "$x is not declared"),
        ("{{ 1 | 2 }}", "a function must follow |"),
        ("{{ .a | toint }}", "did you mean `toInt`?"),
        ("{{ defualt 1 2 }}", "did you mean `default`?"),
        ("{{ generationChange }}", "did you mean `generationChanged`?"),
        ("{{ labelsChanged 1 }}", "takes no arguments"),
        ("{{ labelsChanged.to }}", "`capture: true`"),
        ("{{ not 1 2 }}", "not: it takes 1 argument, not 2"),
        ("{{ printf \"%d %d\" 1 }}", "no value for %d"),
        ("{{ printf \"%99999d\" 1 }}", "over 4096"),
        ("{{ timeInWindow \"8\" \"17:00\" }}", "not a time of day"),
        ("{{ weekday \"Nowhere\" }}", "unknown time zone"),
        ("{{ warningCount .a }}", "needs `enrich: [events]`"),
        ("{{ template \"a\" }}", "use a note"),
    ] {
        assert_refused(&source(template), cause);
    }
}

#[test]
fn a_failure_while_rendering_names_the_function_and_the_value() {
    for (template, cause) in [
        ("{{ toInt .status.phase }}", "toInt: \"Running\" is not a number"),
        ("{{ toInt 1e300 }}", "too large"),
        ("{{ toBool 7 }}", "toBool: 7 is not true or false"),
        ("{{ lt .spec.ports 1 }}", "lt: a list is not a number"),
        ("{{ len 1 }}", "len: 1 has no length"),
        ("{{ index .spec.ports 2 }}", "index: the list has no item 2"),
        ("{{ index 1 1 }}", "index: 1 is not a list or a map"),
        ("{{ range .status.phase }}{{ end }}", "range: \"Running\" is not a list"),
        ("{{ div 1 0 }}", "div: 1 and 0 give no number"),
        ("{{ mul .spec.big .spec.big }}", "give no number"),
        ("{{ printf \"%d\" .spec.ratio }}", "0.5 is not a whole number"),
        ("{{ weekday .status.phase }}", "unknown time zone"),
    ] {
        let error = one(&source(template)).unwrap_err();
        assert!(error.contains(cause), "{template}: {error}");
    }
}

#[test]
fn nesting_work_and_output_are_bounded() {
    assert_refused(&source(&format!("{{{{ {} }}}}", "(".repeat(50_000))), "48 deep");
    assert_refused(&source(&"{{ if 1 }}".repeat(50_000)), "48 deep");
    assert_renders(&[(&format!("{{{{ 1{} }}}}", " | toInt".repeat(20_000)), "1")]);
    for (template, cause) in [
        ("{{ range 9000000000000 }}{{ end }}", "steps"),
        (r#"{{ range 9000 }}{{ printf "%4000d" 1 }}{{ end }}"#, "4 MiB"),
        (r#"{{ $a := "a" }}{{ range 99 }}{{ $a = print $a $a }}{{ end }}"#, "4 MiB"),
    ] {
        let error = one(&source(template)).unwrap_err();
        assert!(error.contains(cause), "{template}: {error}");
    }
}
