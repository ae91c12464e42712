//! Reads a row into a struct. sqlx's own derive would build both database drivers a second time.

/// `from_row!(SqliteRow => Head: id, topic)` fills each field from the column of its name.
macro_rules! from_row {
    (SqliteRow => $($rest:tt)+) => { from_row!(sqlx::sqlite::SqliteRow, $($rest)+); };
    (PgRow => $($rest:tt)+) => { from_row!(sqlx::postgres::PgRow, $($rest)+); };
    ($row:ty, $name:ident: $($field:ident),+) => {
        impl sqlx::FromRow<'_, $row> for $name {
            fn from_row(row: &$row) -> sqlx::Result<Self> {
                Ok(Self { $($field: sqlx::Row::try_get(row, stringify!($field))?),+ })
            }
        }
    };
}
