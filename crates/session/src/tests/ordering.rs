use super::*;

#[test]
fn rows_move_and_tables_are_read_in_secret_as_in_the_clear() {
    let keys = [5, 0, 2, 2, 0, 1, 5, 2, 1, 1, 0, 0, 2, 1];
    let places = [6, 0, 1, 5, 3, 2, 4, 0, 1, 2, 4, 3, 6, 5];
    let moved = |op: &str, key: usize| json!({"op": op, "key": key, "a": 1 - key, "batch": 2, "rows": 7, "columns": 1});
    let mut sort = moved("sort", 0);
    sort["bits"] = 3.into();
    let rest = json!([
        sort,
        {"op": "mul", "a": 0, "b": 1},
        moved("permute", 1),
        {"op": "view", "a": 0, "offset": 1, "shape": [5], "strides": [1]},
        {"op": "lookup", "a": 5, "table": {"blob": 1, "words": 1}, "entries": 3, "columns": 1},
    ]);
    let outputs: Value = [2, 4, 6].iter().map(|value| json!({"value": value})).collect();
    let code = code(14, true, rest, outputs).unwrap();
    let inputs = [integers(&keys), integers(&places)];
    let clear = code.simulate(&inputs, &MASCOT).unwrap();
    let expected: [&[i64]; 3] = [
        &[0, 3, 2, 1, 5, 6, 4, 4, 3, 1, 2, 5, 0, 6],
        &[0, 2, 1, 0, 5, 2, 5, 2, 1, 1, 0, 0, 1, 2],
        &[2, 0, 0, 2, -1],
    ];
    assert_eq!(clear.iter().map(lowest_words).collect::<Vec<_>>(), expected);
    for outcome in code.run_in_memory(&inputs, MASCOT, None, &Arc::default()).unwrap() {
        assert_eq!(outcome.outputs, clear.iter().cloned().map(Some).collect::<Vec<_>>());
    }
}
