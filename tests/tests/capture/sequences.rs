//! Arrays, and the columns of a sequence of structs.

use std::collections::VecDeque;
use std::sync::Arc;

use serde_json::json;
use telemetry_core::Telemetry;
use telemetry_tests::captured::x;

#[derive(Telemetry)]
#[telemetry(all)]
struct Adapter {
    rank: u8,
    scale: Option<f32>,
}

fn adapter(rank: u8, scale: Option<f32>) -> Adapter {
    Adapter { rank, scale }
}

#[derive(Telemetry)]
struct Row<T> {
    #[telemetry]
    cell: T,
}

fn rows<T, const N: usize>(cells: [T; N]) -> Vec<Row<T>> {
    cells.into_iter().map(|cell| Row { cell }).collect()
}

#[test]
fn a_sequence_is_an_array_in_its_own_order() {
    x(vec![3, 1, 2]).is_x([3, 1, 2]);
    x([3, 1, 2]).is_x([3, 1, 2]);
    x(&[3, 1, 2][..]).is_x([3, 1, 2]);
    x(Box::<[i8]>::from([3, 1, 2])).is_x([3, 1, 2]);
    x(Arc::<[u16]>::from([3, 1, 2])).is_x([3, 1, 2]);
    x((3,)).is_x([3]);
    x((3, 1)).is_x([3, 1]);
    x((3, 1, 2, 5)).is_x([3, 1, 2, 5]);
    let mut wrapped = VecDeque::from([1, 2]);
    wrapped.push_front(3);
    x(wrapped).is_x([3, 1, 2]);
}

#[test]
fn items_follow_the_rules_of_fields() {
    x(vec![Some(0.9_f32), None]).is_x(json!([0.9, null]));
    x(vec![1, u64::MAX]).is_x(json!([1, "18446744073709551615"]));
    x(vec![vec![1], vec![], vec![2, 3]]).is_x(json!([[1], [], [2, 3]]));
    x(vec![Some(vec![1]), None]).is_x(json!([[1], null]));
}

#[test]
fn one_excluded_item_excludes_the_array() {
    x(vec![1.0, f64::NAN, 2.0]).excludes_x();
    x(vec![vec![1.0], vec![f64::NAN]]).excludes_x();
}

#[test]
fn structs_are_a_count_and_columns() {
    x(vec![adapter(16, None), adapter(8, Some(0.5))])
        .is(json!({"x": 2, "x[].rank": [16, 8], "x[].scale": [null, 0.5]}));
    x([adapter(16, None)]).is(json!({"x": 1, "x[].rank": [16], "x[].scale": [null]}));
}

#[test]
fn one_excluded_cell_excludes_only_its_column() {
    x(vec![adapter(16, Some(1.0)), adapter(8, Some(f32::NAN))])
        .excludes(&["x[].scale"], json!({"x": 2, "x[].rank": [16, 8]}));
}

#[test]
fn an_empty_sequence_has_empty_columns() {
    x(Vec::<u32>::new()).is_x(json!([]));
    x(Vec::<Adapter>::new()).is(json!({"x": 0, "x[].rank": [], "x[].scale": []}));
    x(Vec::<Row<Vec<Row<u8>>>>::new()).is(json!({"x": 0, "x[].cell": [], "x[].cell[].cell": []}));
}

#[test]
fn an_unset_sequence_is_null_and_has_no_columns() {
    x(None::<Vec<u32>>).is_x(json!(null));
    x(None::<Vec<Adapter>>).is_x(json!(null));
    x(Some(rows([1]))).is(json!({"x": 1, "x[].cell": [1]}));
}

#[test]
fn an_item_without_a_value_has_null_in_the_column() {
    x(rows([Some(Row { cell: 1 }), None]))
        .is(json!({"x": 2, "x[].cell": [true, false], "x[].cell.cell": [1, null]}));
    x(vec![None, Some(Row { cell: 1 })]).is(json!({"x": [false, true], "x[].cell": [null, 1]}));
}

#[test]
fn columns_nest() {
    x(rows([vec![1, 2], vec![]])).is(json!({"x": 2, "x[].cell": [[1, 2], []]}));
    x(rows([Some(rows([1, 2])), Some(rows([])), None])).is(json!({
        "x": 3,
        "x[].cell": [2, 0, null],
        "x[].cell[].cell": [[1, 2], [], null],
    }));
    x(vec![rows([1, 2]), rows([])]).is(json!({"x": [2, 0], "x[][].cell": [[1, 2], []]}));
}

#[test]
fn structs_without_marked_fields_are_still_counted() {
    #[derive(Telemetry)]
    struct Opaque {
        name: &'static str,
    }
    x(vec![Opaque { name: "a" }, Opaque { name: "b" }]).is_x(2);
}
