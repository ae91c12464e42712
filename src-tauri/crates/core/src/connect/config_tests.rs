//! Configuration files and agents' code, as other programs' users write them.

use std::path::Path;

use serde_json::{Value, json};

use super::*;
use crate::drill::{Protocol, edit};

fn parse_at(path: &str, config: &Value) -> McpConfig {
    McpConfig::parse_at(
        &config.to_string(),
        Path::new(path),
        Path::new("/team/shop"),
    )
    .unwrap()
}

fn import_at(path: &str, config: &Value) -> Imported {
    let config = parse_at(path, config);
    config.import(&config.workspace(), &mut Secrets::default())
}

fn connection_to(server: Value) -> Connection {
    Connection {
        command: "agent mcp.json".into(),
        mcp_config: "mcp.json".into(),
        links: import_at("/team/shop/mcp.json", &json!({"servers": {"pay": server}})).links,
        ..Connection::default()
    }
}

fn yaml_of(connection: &Connection) -> Result<String, String> {
    edit::to_yaml(&connection.drill(&mut Secrets::default())?)
}

#[test]
fn the_workspace_is_one_folder_wherever_a_server_runs() {
    let in_workspace = "${workspaceFolder}/server";
    for (file, cwd, expected) in [
        ("shop/.vscode", in_workspace, ["./server", "../main.py"]),
        ("shop/.kiro/settings", ".", [".", "./main.py"]),
        (
            "shop/a/.gemini",
            in_workspace,
            ["./a/server", "../../a/main.py"],
        ),
        (".vscode", in_workspace, ["/team/server", "/team/main.py"]),
        ("shop", "/srv", ["/srv", "/team/shop/main.py"]),
        ("shop", "../b", ["../b", "/team/shop/main.py"]),
    ] {
        let server = json!({"command": ["${workspaceFolder}/main.py"], "cwd": cwd});
        let path = format!("/team/{file}/mcp.json");
        let link = &import_at(&path, &json!({"servers": {"pay": server}})).links[0];
        assert_eq!([&link.cwd, &link.command], expected, "{file}");
    }
}

#[test]
fn only_the_servers_of_the_agent_s_own_project_are_found_and_kept() {
    let servers = |name: &str, command| json!({"mcpServers": {name: {"command": command}}});
    let mut config = json!({
        "mcpServers": {"pay": {"command": "everywhere"}, "desk": {"command": "desk"}},
        "projects": {
            "/": servers("outer", "outer"),
            "/team": servers("pay", "own"),
            "/team/sho": servers("other", "other"),
            "/team/shop": {"mcpServers": {}},
        },
    });
    let found = import_at("/home/.claude.json", &config).links;
    let commands = Vec::from_iter(found.iter().map(|link| &link.command));
    assert_eq!(commands, ["desk", "own"]);

    let shim = |_: &str| Some(StandIn::Command("/shim".into()));
    let copy = parse_at("/home/.claude.json", &config).rewritten(shim);
    let copy = copy.unwrap();
    let counts = ["\"command\"", "/shim"].map(|text| copy.matches(text).count());
    assert_eq!(counts, [3, 3], "{copy}");

    config = json!({"projects": {"/elsewhere": servers("pay", "pay")}});
    let refused = McpConfig::parse(&config.to_string()).err().unwrap();
    assert!(refused.contains("only for /elsewhere"), "{refused}");
}

#[test]
fn a_bare_variable_is_translated_unless_another_program_expands_it() {
    let command = |server| connection_to(server).links.remove(0).command;
    for (server, expected) in [
        (
            json!({"command": ["x", "Authorization: Bearer $TOKEN", "--db=$DB/a", "co$T"]}),
            "x 'Authorization: Bearer ${env.TOKEN}' '--db=${env.DB}/a' 'co$T'",
        ),
        (
            json!({"command": ["sh", "-c", "A=1; x $A"]}),
            "sh -c 'A=1; x $A'",
        ),
        (
            json!({"command": ["x", "${OWN}", "${PASSED}"], "env": {"OWN": "1", "PASSED": "$PASSED"}}),
            "x '${OWN}' '${env.PASSED}'",
        ),
    ] {
        assert_eq!(command(server), expected);
    }
    for (key, value) in [
        ("headers", json!({"Authorization": "Bearer $TOKEN"})),
        ("headers", json!({"Authorization": "Bearer {env:TOKEN}"})),
        ("env_http_headers", json!({"X-Key": "TOKEN"})),
        ("bearer_token_env_var", json!("TOKEN")),
    ] {
        let connection = connection_to(json!({"httpUrl": "http://localhost/mcp", key: value}));
        let yaml = yaml_of(&connection).unwrap();
        assert!(yaml.contains("TOKEN: ${env.TOKEN}"), "{yaml}");
    }
}

#[test]
fn what_only_the_client_can_fill_in_is_named_and_never_passed_on_as_text() {
    let config = json!({"mcp": {
        "pay": {"command": ["x", "${config:pay.region}"], "environment": {"KEY": "{file:./token.txt}"}},
        "desk": {"url": "http://localhost/mcp", "headers": {"A": "{file:./a}", "B": "{file:~/b}"}},
    }});
    let imported = import_at("/team/shop/opencode.json", &config);
    let pay = imported
        .links
        .iter()
        .find(|link| link.name == "pay")
        .unwrap();
    assert_eq!(
        [&pay.command, &pay.env["KEY"]],
        ["x '${env.PAY_REGION}'", "${env.TOKEN_TXT}"]
    );
    let notes = imported.notes.join("\n");
    assert!(
        notes.contains("`{file:./token.txt}` is not read"),
        "{notes}"
    );

    let proxy = |name: &str| (name == "desk").then(|| StandIn::Url("http://proxy".into()));
    let copy = parse_at("/team/shop/opencode.json", &config).rewritten(proxy);
    let copy: Value = serde_json::from_str(&copy.unwrap()).unwrap();
    let headers = json!({"A": "{file:/team/shop/a}", "B": "{file:~/b}"});
    assert_eq!(copy["mcp"]["desk"]["headers"], headers);
}

#[test]
fn a_host_in_a_server_s_command_must_be_confirmed() {
    for (command, hosts) in [
        ("npx mcp-remote https://tools.test/mcp", "tools.test"),
        (
            "npx supergateway --sse=HTTP://a.test wss://b.test",
            "a.test b.test",
        ),
        (
            "sh -c 'exec mcp-proxy https://tools.test/sse'",
            "tools.test",
        ),
        ("npx mcp-remote http://localhost:9/mcp", ""),
        (
            "uvx --index-url https://index.test --from git+https://git.test/a b",
            "",
        ),
        ("deno run https://code.test/server.ts", ""),
    ] {
        let connection = connection_to(json!({"command": command}));
        let found = Vec::from_iter(connection.hosts_to_confirm());
        assert_eq!(found.join(" "), hosts, "{command}");
        assert_eq!(yaml_of(&connection).is_ok(), hosts.is_empty(), "{command}");
    }
}

#[test]
fn a_variable_in_a_host_is_asked_for_and_the_host_is_then_confirmed() {
    for (server, value, written) in [
        (
            json!({"url": "https://${input:app}.pay.test/${input:path}"}),
            "shop",
            "https://shop.pay.test/${env.PATH}",
        ),
        (
            json!({"url": "https://shop.pay.test:$APP/mcp"}),
            "8443",
            "https://shop.pay.test:8443/mcp",
        ),
        (
            json!({"command": ["mcp-remote", "https://${APP}.pay.test"]}),
            "shop",
            "https://shop.pay.test",
        ),
        // A whole address may hold a secret.
        (
            json!({"command": ["npx", "mcp-remote@1", "${APP}"]}),
            "https://shop.pay.test/quince",
            "${env.APP}",
        ),
    ] {
        let mut connection = connection_to(server);
        let needed = connection.needed_values().remove(0);
        assert_eq!((&*needed.name, needed.names_host), ("APP", true));
        assert!(connection.hosts_to_confirm().is_empty());
        assert!(yaml_of(&connection).unwrap_err().contains("depends on APP"));

        connection.values.insert("APP".into(), value.into());
        let refused = yaml_of(&connection).unwrap_err();
        assert!(refused.contains("call shop.pay.test."), "{refused}");
        connection.staging.push("shop.pay.test".into());
        let yaml = yaml_of(&connection).unwrap();
        assert!(yaml.contains(written) && !yaml.contains("quince"), "{yaml}");
    }
}

#[test]
fn a_model_is_led_only_to_where_its_client_looks() {
    for (source, expected) in [
        ("new AzureOpenAI({ apiVersion })", "AZURE_OPENAI_ENDPOINT"),
        (
            "new AzureOpenAI({ key: read('k'), endpoint: process.env.LLM! })",
            "LLM",
        ),
        (
            "new AzureOpenAI({ endpoint: 'https://llm.test' })",
            "https://llm.test",
        ),
        (
            "const endpoint = process.env['AZURE_OPENAI_BASE_URL'];\nnew AzureOpenAI({ endpoint, key })",
            "AZURE_OPENAI_BASE_URL",
        ),
        (
            "URL = 'https://llm.test/v1'\nAsyncOpenAI(base_url=URL)",
            "https://llm.test/v1",
        ),
        (
            "OpenAI(base_url=os.environ['OLLAMA_ENDPOINT'])",
            "OLLAMA_ENDPOINT",
        ),
        ("OpenAI()", "OPENAI_BASE_URL"),
    ] {
        let [guessed] = &links_in_source(source, |_| None)[..] else {
            panic!("{source}")
        };
        let place = format!("{}{}", guessed.variable, guessed.built_in);
        assert_eq!((guessed.protocol, &*place), (Protocol::Openai, expected));

        let mut connection = Connection {
            command: "agent".into(),
            links: vec![DependencyDraft {
                name: "model".into(),
                protocol: Protocol::Openai,
                address: "http://localhost:9".into(),
                ..DependencyDraft::default()
            }],
            ..Connection::default()
        };
        connection.follow_source(source);
        let drill = connection.drill(&mut Secrets::default()).unwrap();
        let variables = Vec::from_iter(drill.agent.env.keys().map(String::as_str));
        match expected.starts_with("http") {
            true => assert!(variables.is_empty() && drill.intercepts(), "{source}"),
            false => assert_eq!(variables, [expected]),
        }
    }
}

#[test]
fn each_model_variable_that_the_code_reads_is_a_model() {
    let source = "getenv('AZURE_OPENAI_ENDPOINT'); getenv('OPENAI_API_BASE'); getenv('OLLAMA_ENDPOINT'); getenv('OLLAMA_HOST')";
    let found = links_in_source(source, |_| None);
    let found = found
        .iter()
        .map(|link| format!("{} {} {}", link.name, link.protocol, link.variable));
    assert_eq!(
        Vec::from_iter(found),
        [
            "model openai OPENAI_API_BASE",
            "openai openai AZURE_OPENAI_ENDPOINT",
            "ollama ollama OLLAMA_HOST",
            "ollama-2 ollama OLLAMA_ENDPOINT",
        ]
    );
}
