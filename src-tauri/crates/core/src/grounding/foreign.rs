//! How figures and dates are written outside English.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// In Danish, Dutch, French, German, Italian, Polish, Portuguese, Russian, Spanish and Swedish.
const MONTHS: [&str; 12] = [
    "januar januari jänner janvier enero janeiro gennaio stycznia января",
    "februar februari février febrero fevereiro febbraio lutego февраля",
    "märz maart marts mars marzo março marca марта",
    "april avril abril aprile kwietnia апреля",
    "mai mei maj mayo maio maggio maja мая",
    "juni juin junio junho giugno czerwca июня",
    "juli juillet julio julho luglio lipca июля",
    "august augustus augusti août agosto sierpnia августа",
    "september septembre septiembre setembro settembre września сентября",
    "oktober octobre octubre outubro ottobre października октября",
    "november novembre noviembre novembro listopada ноября",
    "dezember december décembre diciembre dezembro dicembre grudnia декабря",
];

/// Each English unit, and the words for it in other languages.
const UNITS: [(&str, &str); 9] = [
    (
        "second",
        "sekunde sekunden seconde secondes segundo segundos secondi seconden секунд 秒",
    ),
    (
        "minute",
        "minuten minuto minutos minuti minut minuter минут минуты 分钟 分間 分 분",
    ),
    (
        "hour",
        "stunde stunden heure heures hora horas ora ore uur godzin timmar час часа часов 小时 時間 시간",
    ),
    (
        "day",
        "tag tage tagen werktage werktagen nacht nächte jour jours nuit nuits día días dia dias noche noches noite noites giorno giorni notti dag dagen werkdagen dagar dage dni gün день дня дней 个工作日 営業日 天 日 泊 일",
    ),
    (
        "week",
        "woche wochen semaine semaines semana semanas settimana settimane weken veckor tygodnie hafta недели недель 周 週間",
    ),
    (
        "month",
        "monat monate monaten mois mes meses mês mese mesi maand maanden månader miesięcy месяц месяца месяцев 个月 か月 ヶ月 개월",
    ),
    (
        "year",
        "jahr jahre jahren ans año años ano anos anno anni jaar år lat лет",
    ),
    ("percent", "prozent procent pourcent процентов"),
    (
        "dollar",
        "dólar dólares dollari reais pesos chf franken kr sek nok dkk zł pln tl руб рублей евро 元 円 원 美元 欧元",
    ),
];

pub fn month(word: &str) -> Option<u32> {
    let word = word.to_lowercase();
    let is_named = |(names, _): &(&&str, u32)| names.split(' ').any(|name| name == word);
    MONTHS
        .iter()
        .zip(1..)
        .find(is_named)
        .map(|(_, month)| month)
}

/// The English for the unit that `letters` start with, and the length that it is written in.
pub fn unit(letters: &str) -> Option<(&'static str, usize)> {
    let word = letters.to_lowercase();
    // Chinese, Japanese and Korean put no space after a word.
    let is_written = |name: &&str| word == *name || (*name >= "\u{3000}" && word.starts_with(name));
    UNITS.iter().find_map(|(english, names)| {
        let name = names.split(' ').find(is_written)?;
        Some((
            *english,
            if word == name {
                letters.len()
            } else {
                name.len()
            },
        ))
    })
}

/// A text with the digits of every script as 0 to 9.
pub struct Respelled<'a> {
    pub text: Cow<'a, str>,
    /// Past each letter that was changed: the place in `text`, and in the text as it was written.
    places: Vec<(usize, usize)>,
}

impl<'a> Respelled<'a> {
    pub fn new(written: &'a str) -> Self {
        static OTHER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"[\p{Nd}٫٬٪％--0-9]").expect("a fixed pattern"));
        let (mut places, mut saved) = (Vec::new(), 0);
        let text = OTHER.replace_all(written, |found: &regex::Captures| {
            let found = found.get_match();
            saved += found.len() - 1;
            places.push((found.end() - saved, found.end()));
            found.as_str().chars().map(ascii).collect::<String>()
        });
        Self { text, places }
    }

    pub fn written_place(&self, place: usize) -> usize {
        let passed = self
            .places
            .partition_point(|(respelled, _)| *respelled <= place);
        let (respelled, written) = self.places[..passed].last().unwrap_or(&(0, 0));
        place + written - respelled
    }
}

fn ascii(letter: char) -> char {
    match letter {
        '٫' => '.',
        '٬' => ',',
        '٪' | '％' => '%',
        // Unicode keeps each script's digits in a row, from zero.
        digit => {
            let earlier = ('\0'..digit).rev().take_while(|letter| letter.is_numeric());
            char::from(b'0' + (earlier.count() % 10) as u8)
        }
    }
}
