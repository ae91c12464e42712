//! Each text is tried as it stands and inside one and two JSON strings. `Zq` and `4821` mark what
//! must go, and `kept` what must stay.

use serde_json::{Value, json};

use super::{redactor, reply};

fn wrongly_cleaned(texts: &[&str]) -> Vec<String> {
    let (mut redactor, mut wrong) = (redactor(), vec![]);
    for text in texts {
        let once = json!({"text": text, "then": "kept"}).to_string();
        let twice = json!({"content": [once]}).to_string();
        for text in [*text, &once, &twice] {
            // Nothing is learned from one text for the next.
            redactor.finder.forget();
            let clean = reply(&mut redactor, text).reply;
            let parses = |text| serde_json::from_str::<Value>(text).is_ok();
            if clean.contains("Zq")
                || clean.contains("4821")
                || clean.matches("kept").count() != text.matches("kept").count()
                || parses(&clean) != parses(text)
            {
                wrong.push(format!("{text}  →  {clean}"));
            }
        }
    }
    wrong
}

#[test]
fn a_value_beside_a_secrets_name_is_removed_in_any_format() {
    let wrong = wrongly_cleaned(&[
        r#"{"pin": 4821, "n": "kept"}"#,
        r#"{"password":48214821}"#,
        r#"{"dbPassword": "a \"Zq\" \\", "n": "kept"}"#,
        r#"{"SECRET_KEY_BASE": "Zq", "db_pass": "Zq-x"}"#,
        r#"{"password": "Zq", "n": NaN, "m": "kept", "cut": "sh"#,
        r#"{"Authorization": ["Basic Zq"], "Accept": ["kept"]}"#,
        r#"{"adminPassword": {"value": "Zq", "type": "kept"}}"#,
        r#"[{"name": "A", "value": "kept"}, {"name": "DB_PASSWORD", "value": "Zq"}]"#,
        r#"[{"value": "Zq}", "type": "kept", "name": "DB_PASSWORD"}, {"value": "kept", "name": "A"}]"#,
        r#"[{"name": "API_TOKEN", "from": {"a": 1}}, {"name": "A", "value": "kept"}]"#,
        r#"{"ParameterKey": "db.password", "ParameterValue": 4821}"#,
        r#"{"headers": [["x-api-key", "Zq"], ["accept", "kept"]], "a": ["pin", 4821]}"#,
        r#"["run", "--password", "Zq", "kept"]"#,
        "[(b'authorization', b'Basic Zq'), (b'accept', b'kept')]",
        "Login(user='kept', password='Zq Zq', pin=4821)",
        "[Env(name='A', value='kept'), Env(name='DB_PASSWORD', value='Zq')]",
        "{'password': \"it's Zq\", 'cvv': 4821, 'a': 'kept'}",
        "os.environ['API_TOKEN'] = 'Zq'",
        "{ password: 'Zq', :secret => \"Zq\", a: 'kept' }",
        "db:\n  password: correct Zq horse Zq\n  user: kept\n",
        "db:\n  password: sunshineZq\n  token: Zq\n  user: kept\n",
        "private_key: |\n  Zq\n  Zq\nuser: kept\n",
        "env:\n- name: DB_PASSWORD\n  value: Zq Zq\n- name: A\n  value: kept\n",
        "env:\n- value: Zq\n  name: DB_PASSWORD\n- value: kept\n  name: A\n",
        "[db]\npassword = \"Zq\"\nsecret = '''\nZq\nZq'''\nuser = \"kept\"\n",
        "[db]\npassword = Zq and Zq\nuser = kept\n",
        "export STRIPE_KEY=Zq-live\nMODE=kept\n",
        "Server=kept;Pwd=Zq-81;Database=kept",
        "<user>kept</user><wsse:Password Type=\"text\">Zq Zq</wsse:Password><a>kept</a>",
        "<secret><![CDATA[Zq<Zq]]></secret>",
        "<add key=\"DbPassword\" value=\"Zq\"/><add key=\"A\" value=\"kept\"/>",
        "<p><name>password</name><value>Zq</value></p><p><name>a</name><value>kept</value></p>",
        "<property name=\"password\">Zq</property>",
        "user%5Bpassword%5D=Zq%26Zq&user%5Bname%5D=kept",
        "--b\r\nContent-Disposition: form-data; name=\"password\"\r\n\r\nZq Zq\r\n--b\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\nkept\r\n--b--",
        "GET / HTTP/1.1\r\nX-Auth-Token: Zq\r\nAccept: kept\r\n",
        "\u{1b}[33mpassword\u{1b}[0m=\u{1b}[32mZq\u{1b}[0m user=kept",
        "\u{1b}[1m\"token\"\u{1b}[0m: \u{1b}[32m\"Zq\"\u{1b}[0m kept",
        "INFO login failed, password: Zq-orchard for kept",
        "Your PIN is 4821. The password was Zq9, and is kept.",
        "**Password:** Zq-orchard",
    ]);
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_path_reaches_into_any_body_and_falls_back_on_its_last_name() {
    let wrong = wrongly_cleaned(&[
        r#"{"a": [{"card": 4821}], "cards": "kept"}"#,
        r#"{"card": {"holder": "Zq", "digits": [4821, 4821]}, "n": "kept"}"#,
        r#"{"card": "Zq", "n": NaN, "m": "kept"}"#,
        r#"{"n": "kept", "card": "Zq", "receipt": "cut sh"#,
        r#"{"n": "kept", "card": {"holder": "Zq", "digits": 4821"#,
        "{\n  \"n\": \"kept\",\n  \"card\": [\"Zq\"]\n",
        "data: {\"card\": \"Zq\"}\n\ndata: {\"n\": \"kept\"}\n\n",
        "{'card': 'Zq', 'discard': 'kept'}",
        "card=4821&n=kept",
        "<card>Zq</card>",
    ]);
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn what_only_speaks_of_a_secret_is_left_alone() {
    let mut redactor = redactor();
    for text in [
        r#"{"required": ["password", "new_email"], "password": {"type": "string"}, "token": null}"#,
        r#"{"input_tokens": 123456, "cost_per_token": 0.002, "token_type": "jwt", "key": "colour"}"#,
        r#"{"prompt": "Enter your password: ", "author": "a-1", "shipping": "x-1", "pass": 12}"#,
        r#"{"header": "Bearer <token>", "idempotency_key": "r-1", "boarding_pass": "BP-1042"}"#,
        "Password: use the link in the email.\ntoken: expired\nPWD=/srv/app\nIDEMPOTENCY_KEY=r-1042",
        "if password == other: token = fetch_token()",
        "http://auth:8080/login has the scope secret:read",
    ] {
        assert_eq!(reply(&mut redactor, text).reply, text);
    }
}

#[test]
fn all_but_the_secret_keeps_its_order_spacing_and_digits() {
    let body =
        |card: &str| format!(r#"{{"z": 123456789012345678901234, "card": {card},  "a": 1.10}}"#);
    let mut redactor = redactor();
    let mark = json!(redactor.finder.tagged("48214821482148214821")).to_string();
    assert_eq!(
        reply(&mut redactor, &body("48214821482148214821")).reply,
        body(&mark)
    );
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        cases: 1,
        rng_seed: proptest::test_runner::RngSeed::Fixed(5),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn a_known_secret_is_removed_from_any_jumble_of_formats(
        jumbles in proptest::collection::vec(
            r#"(password|card|pin|name|value|data:|["'\\{}\[\]<>/:=,| \né]|": |\\u00e9|\\ud83d|%5B|\x1b\[1m|12){0,24}"#,
            1_500,
        ),
    ) {
        let mut redactor = redactor();
        for jumble in jumbles {
            let clean = reply(&mut redactor, &format!("{jumble} on-the-line-77 {jumble}")).reply;
            proptest::prop_assert!(!clean.contains("on-the-line"), "{jumble}");
        }
    }
}
