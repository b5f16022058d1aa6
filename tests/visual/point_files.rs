//! Points as people and their tools save them.

use hoglet::experiment::{Point, Points};

use crate::harness::{TestDirectory, assert_contains};

#[test]
fn every_form_gives_the_same_points() {
    let expected = [([3.5, 3.0], 1.0), ([4.0, -3.25], 1.0), ([1.0, 1.0], -1.0)];
    for text in [
        "x1,x2,label\n3.5,3,1\n4,-3.25,1\n1,1,-1\n",
        "3.5,3,+1\r\n4,-3.25,+1\r\n1,1,-1",
        "3.5, 3, 1\r4, -3.25, 1\r1, 1, 0\r",
        "X;Y;Klasse\n3,5;3;1,0\n4;-3,25;1,0\n1;1;-1,0\n",
        "x1,x2,label\n\"3,5\",3,yes\n4,\"−3,25\",yes\n1,1,no\n",
        "3.5\t3\t+\n4\t-3.25\t+\n1\t1\t-\n",
        "# x1 x2 y\n3.5e+00 3.0e+00 1.0e+00\n4.0e+00 -3.25e+00 1.0e+00\n1.0e+00 1.0e+00 0.0e+00\n",
        "Homework 2\n\nx,y,class,\n3.5,3,b,\n,,,\n4,-3.25,b,\n1,1,a,\n\n",
        ",x1,x2,label\n7,3.5,3,True\n2,4,-3.25,True\n5,1,1,False\n",
        "\"a\" \"b\" \"y\"\n\"1\" 3.5 3 1\n\"2\" 4 -3.25 1\n\"3\" 1 1 -1\n",
        "0,1,2\n3.5,3,1\n4,-3.25,1\n1,1,-1\n",
        ",0,1,2\n0,3.5,3,1\n1,4,-3.25,1\n2,1,1,-1\n",
        "y,x1,x2\n1,3.5,3\n1,4,-3.25\n-1,1,1\n",
        "x2,x1,label\n3,3.5,1\n-3.25,4,1\n1,1,-1\n",
        "pos,3.5,3\npos,4,-3.25\nneg,1,1\n",
        "x1,x2,y\n3.5,3,y\n#9,9,n\n4,-3.25,y\n# so, next, the third\n1,1,n\n",
        "x1,x2,note,label\n3.5,3,,1\n4,-3.25,late,1\n1,1,,-1\n",
    ] {
        let points = Points::parse("p.csv", text).unwrap_or_else(|error| panic!("{text}{error}"));
        assert_eq!(points.points(), expected.map(|(x, y)| Point { x, y }), "{text}");
    }
}

#[test]
fn reads_byte_order_marks_and_standard_input() {
    let text = "\u{feff}3,3,1\n4,3,1\n1,1,-1\n";
    let utf16 = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in [text.as_bytes(), &utf16] {
        assert_eq!(TestDirectory::with_file("p.csv", bytes).run_json("demo p.csv")["b"], -3.0);
    }
    let piped = TestDirectory::new().run_with_stdin("demo -", text);
    assert_contains(&String::from_utf8_lossy(&piped.stdout), &["w = (1, 1), b = -3"]);
}

#[test]
fn names_the_line_and_the_cause_of_an_error() {
    for (text, message) in [
        ("", "there are no points"),
        ("x1,x2,label\n", "there are no points"),
        ("1,2\n3,4\n", "line 1: found 2 values"),
        ("1,2,5,1\n7,4,5,0\n", "line 1: found 4 values"),
        ("x1,x2,x3,label\n1,2,5,1\n7,4,5,0\n", "line 2: found 4 values"),
        ("1,2,1\n3,4\n5,6,0\n", "line 2: 2 values where 3"),
        ("x1,x2,label\n#DIV/0!,2,1\n3,4,1\n5,6,0\n", "line 2: found `#DIV/0!`"),
        ("x1,x2,label\nNA,?,yes\n3,4,yes\n5,6,no\n", "line 2: found `NA`"),
        ("NA,NA,yes\n3,4,yes\n5,6,no\n", "line 1: found `NA`"),
        ("1,2\n3,4,1\n5,6,0\n", "line 1: 2 values where 3"),
        ("l,2,yes\n3,4,yes\n5,6,no\n", "line 1: found `l`"),
        ("x1,x2,label\nNA,NA,yes\n3,4,yes\n5,6,no\n", "line 2: found `NA`"),
        ("1,2,1\n3,nan,0\n", "line 2: found `nan`"),
        ("1,2,1\n3,1e300,0\n", "line 2: found `1e300`"),
        ("1,2,1\n3,4,0.5\n", "line 2: found `0.5`"),
        ("1,2,1\n3,4,1\n", "the points have 1;"),
        ("1,2,1\n3,4,2\n5,6,3\n", "the points have 1, 2 and 3"),
        ("1,2,1\n\"1,234\",4,0\n", "line 2: `1,234` could be"),
        ("1,5;2;1\n1.234;4;0\n", "line 2: `1.234` could be"),
        (&"1,2,1\n3,4,0\n".repeat(5001), "more than 10,000 points"),
    ] {
        let error = Points::parse("p.csv", text).expect_err(message).to_string();
        assert_contains(&error, &["p.csv: "]);
        assert_contains(&error, &[message]);
    }
    TestDirectory::new().assert_fails("demo missing.csv", &["missing.csv: there is no such file"]);
}

#[test]
fn labels_cannot_act_on_the_terminal() {
    let text = TestDirectory::with_file("p.csv", "1,2,a\x1b[2J\n3,4,b\n").run_ok("demo p.csv");
    assert_contains(&text, &["a\\u{1b}[2J"]);
}
