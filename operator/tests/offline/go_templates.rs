//! The same templates through Go's `text/template` (`tests/go`) and through keyq.

use std::io::{Seek, Write};
use std::process::Command;

use fastrand::Rng;
use keyq_operator::probe_expressions;
use serde_json::{Value, json};

/// What `scripts/lib/tools.sh` exits with when Go is neither there nor to be had.
const UNAVAILABLE: i32 = 69;

fn object() -> Value {
    let many: serde_json::Map<_, _> = (0..60).map(|n| (format!("k{n}"), n.into())).collect();
    json!({
        "metadata": {"name": "web"},
        "n": 3, "minus": -42, "zero": 0, "half": 0.5, "ratio": -12.625, "yes": true, "no": false,
        "word": "shop", "blank": "", "odd": "é\"\\\n\t\u{1}\u{7f}\u{a0}\u{2028}\u{1f980}", "digits": "10",
        "ints": [2, 0, -7], "words": ["b", "", "a"], "none": [], "map": {"z": 1, "a": 0, "M": 5},
        "many": many, "long": Vec::from_iter(100..200),
    })
}

/// Each template's text, or `None` if it fails. `None` if there is no Go, which fails in CI.
fn go(templates: &[String]) -> Option<Vec<Option<String>>> {
    let mut input = tempfile::tempfile().unwrap();
    write!(input, "{}", json!({"object": object(), "templates": templates})).unwrap();
    input.rewind().unwrap();
    let command = "source ../scripts/lib/tools.sh; need_tools go go go gofmt || exit
        CGO_ENABLED=0 go run -C tests/go .";
    let mut bash = Command::new("bash");
    bash.args(["-c", command]).current_dir(env!("CARGO_MANIFEST_DIR")).stdin(input);
    let output = bash.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    if output.status.code() == Some(UNAVAILABLE) && std::env::var_os("CI").is_none() {
        // Past the test harness, which would hide it.
        let _ = writeln!(std::io::stderr(), "SKIPPED: the comparison with text/template: {said}");
        return None;
    }
    assert!(output.status.success(), "{said}");
    Some(serde_json::from_slice(&output.stdout).unwrap())
}

fn keyq(template: &str, object: &str) -> Result<String, String> {
    // YAML takes no control characters as they are.
    let escape = |c: char| {
        if c.is_ascii() && c != '\x7f' { c.into() } else { format!("\\U{:08x}", c as u32) }
    };
    let source: String = json!({"templates": [template]}).to_string().chars().map(escape).collect();
    probe_expressions(source.as_bytes(), object.as_bytes()).remove(0)
}

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Int,
    Float,
    Text,
    Bool,
}

const TYPES: [Type; 4] = [Type::Int, Type::Float, Type::Text, Type::Bool];

/// Writes templates whose values all have the types that Go wants of them.
struct Writer {
    rng: Rng,
    /// `$v0` and so on.
    variables: Vec<Type>,
    /// `None` is the object.
    dot: Option<Type>,
    loops: usize,
}

impl Writer {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn word(&mut self, words: &'static str) -> &'static str {
        self.pick(&words.split(' ').collect::<Vec<_>>())
    }

    fn field(&mut self, names: &'static str) -> String {
        let base = if self.dot.is_none() && self.rng.bool() { "" } else { "$" };
        format!("{base}.{}", self.word(names))
    }

    fn variable(&mut self, of: Type) -> Option<String> {
        let fitting: Vec<_> =
            (0..self.variables.len()).filter(|at| self.variables[*at] == of).collect();
        Some(format!("$v{}", self.rng.choice(fitting)?))
    }

    fn declare(&mut self, of: Type) -> String {
        self.variables.push(of);
        format!("$v{}", self.variables.len() - 1)
    }

    fn operand(&mut self, of: Type, depth: usize) -> String {
        match (self.rng.usize(..6), of) {
            (0 | 1, _) if depth > 0 => format!("({})", self.pipeline(of, depth - 1)),
            (2, _) if self.dot == Some(of) => ".".into(),
            (2 | 3, _) if let Some(variable) = self.variable(of) => variable,
            (..=4, Type::Int) => self.field("n minus zero map.z many.k17"),
            (..=4, Type::Float) => self.field("half ratio"),
            (..=4, Type::Text) => self.field("word blank odd digits metadata.name"),
            (..=4, Type::Bool) => self.field("yes no"),
            (_, Type::Int) => self.word("0 1 -3 +7 0x1F 0X_a 0o17 017 0B11 1_000 -0").into(),
            (_, Type::Float) => self.word("1.5 -0.25 2.0 1e3 .5 99.995 1E-2 0.0 -0.0 2.5").into(),
            (_, Type::Text) => {
                self.word("\"\" \"a\" \"9\" \"\\xc3\\xa9\" \"\\303\\251\\101\" \"\\u00e9\\U0001F980\" \"\\a\\v\\\"}}\" `\\n\r\n`").into()
            }
            (_, Type::Bool) => self.word("true false").into(),
        }
    }

    /// A call, with its last argument perhaps piped in.
    fn call(&mut self, function: &str, types: &[Type], depth: usize) -> String {
        let mut arguments: Vec<_> = types.iter().map(|of| self.operand(*of, depth)).collect();
        match arguments.pop_if(|_| self.rng.usize(..3) == 0) {
            Some(last) => format!("{last} | {function} {}", arguments.join(" ")),
            None => format!("{function} {}", arguments.join(" ")),
        }
    }

    fn verb(&mut self, of: Type) -> String {
        let flags: String = "-+0 ".chars().filter(|_| self.rng.usize(..4) == 0).collect();
        let (width, precision) =
            (self.pick(&["", "", "1", "5", "12"]), self.pick(&["", "", "", ".", ".1", ".3"]));
        let letter = self.word(["d v x X o b", "f e v", "s v q x X", "t v"][of as usize]);
        format!("%{flags}{width}{precision}{letter}")
    }

    fn pipeline(&mut self, of: Type, depth: usize) -> String {
        let (any, other) = (self.pick(&TYPES), self.pick(&TYPES));
        match (self.rng.usize(..6), of) {
            (0, _) => {
                let (function, count) = (self.word("and or"), self.rng.usize(1..4));
                self.call(function, &vec![of; count], depth)
            }
            (1, Type::Int) => format!("len {}", self.field("ints none map odd many long")),
            (2, Type::Int) => {
                format!("index {} {}", self.field("ints long"), self.word("0 2 2 99"))
            }
            (3, Type::Int) => format!("index $ \"many\" \"k{}\"", self.rng.usize(..60)),
            (1, Type::Text) => self.call("print", &[any, other, Type::Int], depth),
            (2..=4, Type::Text) => {
                let function = format!("printf \"{}|%%{}\"", self.verb(any), self.verb(other));
                self.call(&function, &[any, other], depth)
            }
            (1, Type::Bool) => self.call("not", &[any], depth),
            (2, Type::Bool) => self.call("eq", &[any; 3], depth),
            (3 | 4, Type::Bool) => {
                let function = if any == Type::Bool { "ne" } else { self.word("ne lt le gt ge") };
                self.call(function, &[any; 2], depth)
            }
            _ => self.operand(of, depth),
        }
    }

    fn action(&mut self, inside: &str) -> String {
        format!(
            "{}{inside}{}",
            self.pick(&["{{", "{{ ", "{{- ", "{{\n"]),
            self.pick(&["}}", " }}", " -}}"])
        )
    }

    /// A block's body, in which the dot is `dot`.
    fn body(&mut self, dot: Option<Type>, depth: usize) -> String {
        let (outer, in_sight) = (std::mem::replace(&mut self.dot, dot), self.variables.len());
        let body = (0..self.rng.usize(1..4)).map(|_| self.node(depth)).collect();
        self.variables.truncate(in_sight);
        self.dot = outer;
        body
    }

    fn node(&mut self, depth: usize) -> String {
        let (of, in_sight) = (self.pick(&TYPES), self.variables.len());
        let value = self.pipeline(of, 2);
        let (head, dot) = match self.rng.usize(..12) {
            0 => {
                return self
                    .pick(&[" a ", "\n", "é}}", "{{/* c */}}", " {{- /* }} */ -}} "])
                    .into();
            }
            1 => {
                let declared = format!("{} := {value}", self.declare(of));
                return self.action(&declared);
            }
            2 if let Some(variable) = self.variable(of) => {
                return self.action(&format!("{variable} = {value}"));
            }
            3 if self.loops > 0 => {
                return format!(
                    "{{{{if {value}}}}}{{{{{}}}}}{{{{end}}}}",
                    self.word("break continue")
                );
            }
            4 if depth > 0 => (format!("if {value}"), self.dot),
            5 if depth > 0 => (format!("with {} := {value}", self.declare(of)), Some(of)),
            6 | 7 if depth > 0 => {
                let (over, key, item) = self.pick(&[
                    ("$.ints", Some(Type::Int), Type::Int),
                    ("$.words", Some(Type::Int), Type::Text),
                    ("$.map", Some(Type::Text), Type::Int),
                    ("$.none", None, Type::Int),
                    ("2", None, Type::Int),
                ]);
                let names = match (self.rng.usize(..4), key) {
                    (_, None) => String::new(),
                    (0, Some(key)) => format!("{}, {} :=", self.declare(key), self.declare(item)),
                    (1, _) => format!("{} :=", self.declare(item)),
                    _ => self.variable(item).map(|name| name + " =").unwrap_or_default(),
                };
                (format!("range {names} {over}"), Some(item))
            }
            _ => return self.action(&value),
        };
        let is_loop = usize::from(head.starts_with("range"));
        let mut text = self.action(&head);
        self.loops += is_loop;
        text += &self.body(dot, depth - 1);
        self.loops -= is_loop;
        if self.rng.bool() {
            let chained = format!("else if {}", self.pipeline(Type::Bool, 1));
            let is_chained = head.starts_with("if") && self.rng.bool();
            text += &self.action(if is_chained { &chained } else { "else" });
            text += &self.body(self.dot, depth - 1);
        }
        self.variables.truncate(in_sight);
        text + &self.action("end")
    }
}

#[test]
fn random_templates_give_the_same_text_as_in_go() {
    let count = std::env::var("KEYQ_TEMPLATES").map_or(3000, |count| count.parse().unwrap());
    let write = |seed| {
        Writer { rng: Rng::with_seed(seed), variables: Vec::new(), dot: None, loops: 0 }
            .body(None, 3)
    };
    let templates: Vec<_> = (0..count).map(write).collect();
    let Some(theirs) = go(&templates) else { return };
    assert!(theirs.iter().flatten().count() > templates.len() * 3 / 4, "too many only fail");
    let object = object().to_string();
    let answers =
        templates.iter().zip(theirs).map(|(source, go)| (source, go, keyq(source, &object)));
    let mut differences: Vec<_> =
        answers.filter(|(_, go, keyq)| go.as_ref() != keyq.as_ref().ok()).collect();
    differences.sort_by_key(|(source, ..)| source.len());
    let shortest = &differences[..differences.len().min(8)];
    assert!(
        shortest.is_empty(),
        "{} differ, as template, Go and keyq: {shortest:#?}",
        differences.len()
    );
}

/// A template, Go's text and keyq's. `!` is a failure. `docs/conditions.md` lists each kind.
const DIFFERENCES: [[&str; 3]; 23] = [
    ["{{ .absent }}", "<no value>", ""],
    ["{{ print .absent }}", "<nil>", ""],
    ["{{ len .absent }}", "!", "0"],
    ["{{ eq .absent \"\" }} {{ eq .absent 0 }}", "false false", "true true"],
    ["{{ .word.deeper }}", "!", ""],
    ["{{ .ints }} {{ .map }}", "[2 0 -7] map[M:5 a:0 z:1]", r#"[2,0,-7] {"M":5,"a":0,"z":1}"#],
    ["{{ .ints.0 }}", "!", "2"],
    ["{{ 1e6 }} {{ 0.00001 }}", "1e+06 1e-05", "1000000 0.00001"],
    ["{{ eq .digits 10 }} {{ lt .half 1 }}", "!", "true true"],
    ["{{ eq .yes \"true\" }}", "!", "true"],
    ["{{ printf \"%d %s\" .digits .n }}", "%!d(string=10) %!s(int=3)", "10 3"],
    ["{{ printf \"%d\" .word }}", "%!d(string=shop)", "!"],
    ["{{ printf \"%x %q\" 2.0 65 }}", "0x1p+01 'A'", "2 \"65\""],
    ["{{ printf \"%g %c\" .half 65 }}", "0.5 A", "!"],
    ["{{ printf \"%#x %[1]d %*d\" 1 2 3 }}", "0x1 1  3", "!"],
    ["{{ \"\\xe9\" }}", "\u{fffd}", "é"],
    ["{{ 'a' }}", "97", "!"],
    ["{{ 0x1p4 }} {{ 1i }}", "16 (0+1i)", "!"],
    ["{{ index .word 0 }}", "115", "!"],
    ["{{ slice .word 1 }} {{ println }}{{ html 1 }}{{ js 1 }}{{ urlquery 1 }}", "hop \n111", "!"],
    ["{{ ($a := 1) }}", "1", "!"],
    ["{{ define \"a\" }}b{{ end }}{{ template \"a\" }}", "b", "!"],
    ["{{ if .no }}{{ else with .n }}{{ . }}{{ end }}", "!", "3"],
];

#[test]
fn keyq_differs_from_go_as_documented() {
    let theirs = go(&DIFFERENCES.map(|[template, ..]| template.into()));
    for (at, [template, go, ours]) in DIFFERENCES.into_iter().enumerate() {
        assert_eq!(
            keyq(template, &object().to_string()).as_deref().unwrap_or("!"),
            ours,
            "keyq: {template}"
        );
        if let Some(theirs) = &theirs {
            assert_eq!(theirs[at].as_deref().unwrap_or("!"), go, "Go: {template}");
        }
    }
}

/// Past its limit of steps a template fails, so each of these shows that its steps are linear.
#[test]
fn a_loop_can_look_at_the_rest_of_a_large_object() {
    let hosts: Vec<_> = (0..20_000).map(|n| format!("host-{n}")).collect();
    let ports: serde_json::Map<_, _> = hosts.iter().map(|host| (host.clone(), 1.into())).collect();
    let spec = json!({"hosts": hosts, "ports": ports, "zone": "z"});
    let object = json!({"metadata": {"name": "a"}, "spec": spec}).to_string();
    for (body, each) in [
        ("{{ $.spec.zone }}", "z"),
        ("{{ $spec.zone }}", "z"),
        ("{{ index $.spec.ports . }}", "1"),
        ("{{ get $ \"spec\" \"ports\" . }}{{ get $.spec \"zone\" \"deeper\" }}", "1"),
        ("{{ eq . (index $.spec.hosts $i) }}", "true"),
        ("{{ if $.spec.hosts }}{{ len $.spec.hosts }}{{ end }}", "20000"),
    ] {
        let template = format!(
            "{{{{ $spec := .spec }}}}{{{{ range $i, $_ := .spec.hosts }}}}{body}{{{{ end }}}}"
        );
        let text = keyq(&template, &object);
        assert!(text == Ok(each.repeat(hosts.len())), "{body}: {:?}", text.err());
    }
    let quadratic = "{{ range .spec.hosts }}{{ eq $.spec $.spec }}{{ end }}";
    assert!(keyq(quadratic, &object).unwrap_err().contains("steps"));
}
