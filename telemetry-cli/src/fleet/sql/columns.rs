//! The typed column of each key.

use foldhash::HashMap;
use telemetry_format::Scalar;

use super::literal::literal;
use telemetry_format::check::Checker;
use telemetry_format::check::Key;

pub(super) struct SqlColumn<'a> {
    /// `config`, `features` or `system`.
    pub(super) section: &'static str,
    pub(super) key: &'a Key,
    /// The name needs backticks, and holds nothing that would need an escape.
    pub(super) name: String,
    /// `None` where ClickHouse has no such type, and the column holds JSON.
    value_type: Option<String>,
    /// The digests of the manifests in which the key has this type.
    digests: Vec<&'a str>,
}

/// A key whose type changed has a column for each; all but the first end in `:` and the kind.
pub(super) fn of(checker: &Checker) -> Vec<SqlColumn<'_>> {
    let mut columns: Vec<SqlColumn> = Vec::new();
    let mut positions: HashMap<String, usize> = HashMap::default();
    for rules in &checker.manifests {
        let tables = [
            ("config", &rules.config),
            ("features", &rules.features),
            ("system", &rules.system),
        ];
        for (section, table) in tables {
            for key in &table.keys {
                let value_type = value_type(key);
                let mut name = format!("{section}/{}", identifier(&key.field.key));
                let old = positions.get(&name).map(|position| &columns[*position]);
                if old.is_some_and(|old| old.value_type != value_type) {
                    name = format!("{name}:{}", identifier(&key.field.kind));
                }
                let digest = &*rules.manifest.digest;
                let position = *positions.entry(name.clone()).or_insert(columns.len());
                match columns.get_mut(position) {
                    Some(old) => old.digests.push(digest),
                    None => columns.push(SqlColumn {
                        section,
                        key,
                        name,
                        value_type,
                        digests: vec![digest],
                    }),
                }
            }
        }
    }
    columns
}

/// Dots become slashes: ClickHouse takes arrays `a.x` and `a.y` for one table, of equal lengths.
fn identifier(key: &str) -> String {
    let spell = |byte: u8| match byte {
        b'.' => "/".to_owned(),
        b'_' | b'-' | b'[' | b']' => char::from(byte).into(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).into(),
        _ => format!("%{byte:02X}"),
    };
    key.bytes().map(spell).collect()
}

fn value_type(key: &Key) -> Option<String> {
    let scalar = match key.kind.scalar {
        Scalar::Bool => "Bool".to_owned(),
        Scalar::Unsigned { bits } => format!("UInt{bits}"),
        Scalar::Signed { bits } => format!("Int{bits}"),
        Scalar::Count => "UInt64".to_owned(),
        // A report has an f32's shortest digits, and `Float32` would not equal the literal 0.9.
        Scalar::F32 | Scalar::F64 | Scalar::Duration => "Float64".to_owned(),
        Scalar::Enum => "String".to_owned(),
    };
    let Some((innermost, outer)) = key.kind.layers.split_last() else {
        return Some(format!("Nullable({scalar})"));
    };
    let item = if innermost.nullable {
        format!("Nullable({scalar})")
    } else {
        scalar
    };
    // An array inside an array cannot be NULL.
    let wrap = |item, _| format!("Array({item})");
    let has_type = outer.iter().all(|layer| !layer.nullable);
    has_type.then(|| key.kind.layers.iter().fold(item, wrap))
}

impl SqlColumn<'_> {
    pub(super) fn definition(&self) -> String {
        let column_type = match self.value_type.as_deref() {
            Some("Nullable(String)") => "LowCardinality(Nullable(String))",
            other => other.unwrap_or("String"),
        };
        let comment = literal(&self.key.field.description);
        format!("`{}` {column_type} COMMENT {comment}", self.name)
    }

    /// The expression by which the load gets the key's JSON, or the empty string if a report lacks it.
    pub(super) fn source(&self, manifests: usize) -> String {
        let json = format!("{}_json[{}]", self.section, literal(&self.key.field.key));
        if self.digests.len() == manifests {
            return json;
        }
        let digests: Vec<String> = self.digests.iter().map(|digest| literal(digest)).collect();
        format!(
            "if(manifest_digest IN ({}), {json}, '')",
            digests.join(", ")
        )
    }

    /// The column's value, from the key's JSON.
    pub(super) fn parse(&self, json: &str) -> String {
        self.value_type.as_ref().map_or(json.to_owned(), |name| {
            format!("JSONExtract({json}, '{name}')")
        })
    }

    /// The column's value as JSON.
    pub(super) fn json(&self) -> String {
        match self.value_type {
            Some(_) => format!("ifNull(toJSONString(`{}`), 'null')", self.name),
            None => format!("`{}`", self.name),
        }
    }
}
