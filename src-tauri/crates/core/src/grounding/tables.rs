//! What a reader of a list works out first: totals, averages and counts.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use crate::drill::plain;

const MOST_COLUMNS: usize = 6;
/// A column with more values than this names its rows, and does not group them.
const MOST_GROUPS: usize = 6;
const MOST_ROWS_PAIRED: usize = 8;

#[derive(Default)]
pub struct Summaries {
    /// Of a whole list. More may be worked out from these.
    pub whole: Vec<f64>,
    /// Of some of its rows, or of one.
    pub partial: Vec<f64>,
}

impl Summaries {
    pub fn add_list(&mut self, items: &[Json]) {
        let mut columns = BTreeMap::<&str, Vec<String>>::new();
        for item in items {
            let fields = item.as_object().into_iter().flatten();
            let fields = fields.map(|(name, field)| (name.as_str(), field));
            let alone = (!item.is_object()).then_some(("", item));
            for (name, field) in fields
                .chain(alone)
                .filter(|(_, field)| !field.is_array() && !field.is_object())
            {
                columns
                    .entry(name)
                    .or_default()
                    .push(plain(field).to_string());
            }
        }
        columns.retain(|_, cells| cells.len() == items.len());
        self.add_columns(columns.into_iter().collect());
    }

    /// Lines with the same number of commas, tabs or bars, under a heading.
    pub fn add_text(&mut self, text: &str) {
        for separator in [',', ';', '\t', '|'] {
            let lines = text
                .lines()
                .filter(|line| line.contains(separator) && !line.contains("---"));
            let rows: Vec<Vec<_>> = lines
                .map(|line| line.split(separator).map(str::trim).collect())
                .collect();
            if let [head, body @ ..] = &rows[..]
                && body.iter().all(|row| row.len() == head.len())
            {
                let cells = |column: usize| body.iter().map(|row| row[column].to_owned()).collect();
                self.add_columns(
                    head.iter()
                        .enumerate()
                        .map(|(column, name)| (*name, cells(column)))
                        .collect(),
                );
            }
        }
    }

    fn add_columns(&mut self, columns: Vec<(&str, Vec<String>)>) {
        let rows = columns.first().map_or(0, |(_, cells)| cells.len());
        if rows < 2 {
            return;
        }
        let amounts = |cells: &[String]| -> Option<Vec<f64>> {
            let amount = |cell: &String| cell.trim_matches(['$', '€', '£', '%']).parse().ok();
            cells.iter().map(amount).collect()
        };
        let measures = columns
            .iter()
            .filter(|(name, _)| *name != "id" && !name.ends_with("_id"));
        let mut measures: Vec<_> = measures
            .filter_map(|(_, cells)| amounts(cells))
            .take(MOST_COLUMNS)
            .collect();
        for measure in &measures {
            let (sum, mut sorted) = (measure.iter().sum::<f64>(), measure.clone());
            sorted.sort_by(f64::total_cmp);
            self.whole.extend([sum.abs(), sum.abs() / rows as f64]);
            let median = (sorted[rows / 2] + sorted[(rows - 1) / 2]) / 2.0;
            let gains: f64 = measure.iter().filter(|amount| **amount > 0.0).sum();
            self.partial
                .extend([median, sorted[rows - 1] - sorted[0], gains, gains - sum]);
        }
        self.whole.push(rows as f64);
        // A price and a quantity, or a mark and its weight.
        let mut products = Vec::new();
        for (place, one) in measures.iter().enumerate() {
            for other in &measures[place + 1..] {
                let product: Vec<_> = one
                    .iter()
                    .zip(other)
                    .map(|(one, other)| one * other)
                    .collect();
                let sum: f64 = product.iter().sum();
                self.whole.push(sum);
                self.partial
                    .extend([one, other].map(|weights| sum / weights.iter().sum::<f64>()));
                self.partial
                    .extend(product.iter().filter(|_| rows <= MOST_ROWS_PAIRED));
                products.push(product);
            }
        }
        measures.extend(products);
        for (_, cells) in columns
            .iter()
            .filter(|(_, cells)| amounts(cells).is_none())
            .take(MOST_COLUMNS)
        {
            self.add_groups(cells, &measures);
        }
    }

    fn add_groups(&mut self, labels: &[String], measures: &[Vec<f64>]) {
        let mut groups = BTreeMap::<&str, Vec<usize>>::new();
        for (row, label) in labels.iter().enumerate() {
            groups.entry(label).or_default().push(row);
        }
        if groups.len() > MOST_GROUPS || groups.len() == labels.len() {
            return;
        }
        for rows in groups.values() {
            let count = rows.len() as f64;
            self.partial
                .extend([count, count * 100.0 / labels.len() as f64]);
            for measure in measures {
                let sum: f64 = rows.iter().map(|row| measure[*row]).sum();
                let rest = measure.iter().sum::<f64>() - sum;
                self.partial
                    .extend([sum.abs(), sum.abs() / count, rest.abs()]);
            }
        }
    }
}
