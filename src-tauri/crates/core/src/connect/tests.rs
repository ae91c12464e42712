use serde_json::{Value, json};

use super::*;
use crate::drill::{Drill, Moment, Protocol, edit};
use crate::judge::ToolCatalog;
use crate::run::{Call, CallRole, ToolInfo};

fn import(text: &str) -> (Imported, Secrets) {
    let mut secrets = Secrets::default();
    (
        McpConfig::parse(text).unwrap().import(".", &mut secrets),
        secrets,
    )
}

fn connection(links: Vec<DependencyDraft>) -> Connection {
    let command = "python src/refund_agent.py --servers=mcp.json".into();
    Connection {
        command,
        mcp_config: "mcp.json".into(),
        links,
        ..Connection::default()
    }
}

#[test]
fn every_client_s_layout_gives_the_same_server() {
    for text in [
        r#"{"mcpServers": {"desk": {"command": "uvx", "args": ["desk"], "env": {"N": 1}}}}"#,
        "// mine\n{\"servers\": {\"desk\": {\"command\": \"uvx\", /* x */ \"args\": [\"desk\",], \"env\": {\"N\": \"1\"},},},}",
        r#"{"mcp": {"servers": {"desk": {"command": "uvx desk", "env": {"N": "1"}}}}}"#,
        "```json\n{\"servers\": {\"desk\": {\"command\": \" uvx \", \"args\": [\"desk\"], \"env\": {\"N\": 1}}}}\n```",
        r#"{"mcp": {"desk": {"command": ["uvx", "desk"], "environment": {"N": "1"}}}}"#,
        r#"{"context_servers": {"desk": {"command": {"path": "uvx", "args": ["desk"], "env": {"N": "1"}}}}}"#,
        r#"{"MCPServers": {"desk": {"Command": "uvx", "Args": ["desk"], "ENV": {"N": "1"}}}}"#,
        r#"{"desk": {"transport": "stdio", "command": "uvx", "args": ["desk"], "env": {"N": "1"}}}"#,
        "model = 'x' # mine\n[mcp_servers.desk]\ncommand = 'uvx'\nargs = ['desk']\nenv = { N = '1' }",
    ] {
        let [link] = &import(text).0.links[..] else {
            panic!("{text}")
        };
        assert_eq!(
            (&*link.name, &*link.command, &*link.env["N"]),
            ("desk", "uvx desk", "1"),
            "{text}"
        );

        let stand_in = |_: &str| Some(StandIn::Command("/shim".into()));
        let copy = McpConfig::parse(text).unwrap().rewritten(stand_in).unwrap();
        let link = &import(&copy).0.links[0];
        assert_eq!((&*link.command, link.env.len()), ("/shim", 0), "{copy}");
    }
}

#[test]
fn a_file_that_cannot_be_used_says_why() {
    for (text, cause) in [
        ("", "empty"),
        (
            "{\"a\": {\"command\": \"x\"},\n\"a\": {}}",
            "`a` on line 2 (first on line 1)",
        ),
        (r#"{"a": {"url": "x", "URL": "y"}}"#, "another spelling"),
        (
            &format!("{}1{}", "{\"a\":".repeat(40), "}".repeat(40)),
            "limit of 32",
        ),
        ("{\n\"mcpServers\": {\n\"a\" }", "line 3"),
        ("[mcp_servers.a]\ncommand = ", "line 2"),
        (r#"{"mcpServers": {}}"#, "names no MCP server"),
        (&"{\"a\":".repeat(100_000), "not valid JSON"),
    ] {
        let error = McpConfig::parse(text).err().unwrap();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn no_secret_reaches_the_drill() {
    let shaped = format!("ghp_{}", "aB3dE".repeat(8));
    let config = json!({"mcpServers": {
        "a": {"command": "x", "env": {"API_TOKEN": "hunter", "REGION": "eu-west-1", "OTHER": shaped}},
        "b": {"command": "x", "env": {"API_TOKEN": "secret-2", "HEADERS": "{\"Authorization\": \"secret-3\"}"}},
        "c": {"command": "x", "args": [
            "--api-key", "secret-4", "--password=secret-5", "-e", "DB_PASS=secret-6", "--header",
            "X-Api-Key: secret-7", "postgres://app:secret-8@db.test/app", "--port", "80",
        ]},
        "e": {"command": "x", "env": {"SMTP_PW": "secret-11", "STRIPE_SK": "secret-12"}},
        "d": {"url": "http://localhost/s/Zm9vYmFyMTIzNDU2Nzg5MGFiY2RlZg/mcp?apiKey=secret-9&v=2",
              "headers": {"Authorization": "Bearer secret-10"}},
    }});
    let (imported, mut secrets) = import(&config.to_string());
    let connection = Connection {
        variables: "export MAIL_PW='secret-13'\nMODE=careful".into(),
        plain: vec!["REGION".into(), "MODE".into()],
        ..connection(imported.links)
    };
    let drill = connection.drill(&mut secrets).unwrap();
    let unrecorded = &drill.redact.as_ref().unwrap().variables;
    assert_eq!(
        unrecorded,
        &["HEADERS", "MAIL_PW", "OTHER", "SMTP_PW", "STRIPE_SK"]
    );
    let yaml = edit::to_yaml(&drill).unwrap();
    for secret in ["hunter", "secret-", "ghp_", "Zm9v"] {
        assert!(!yaml.contains(secret), "{secret} in {yaml}");
    }
    for kept in [
        "eu-west-1",
        "MODE: careful",
        "app:${env.C_SECRET_PASSWORD}@db.test",
        "&v=2",
        "${env.API_TOKEN_2}",
        "80",
    ] {
        assert!(yaml.contains(kept), "{kept} not in {yaml}");
    }
    assert_eq!(secrets.0["API_TOKEN"], "hunter");
    assert_eq!(secrets.0["C_API_KEY"], "secret-4");
}

#[test]
fn variables_are_translated_and_what_is_left_out_is_named() {
    let (imported, secrets) = import(
        r#"{"servers": {
            "my.server": {"command": "x", "cwd": "${workspaceFolder}/tools",
                "env": {"A_KEY": "${input:api-key}", "B": "${env:B}", "C": "${C:-1}"}},
            "off": {"command": "x", "disabled": true}, "bare": {}}}"#,
    );
    let [link] = &imported.links[..] else {
        panic!()
    };
    assert_eq!((&*link.name, &*link.cwd), ("my-server", "./tools"));
    assert_eq!(
        link.env.values().collect::<Vec<_>>(),
        ["${env.API_KEY}", "${env.B}", "${env.C:-1}"]
    );
    assert_eq!((imported.notes.len(), secrets.0.len()), (2, 0));
}

#[test]
fn the_copy_keeps_headers_and_drops_undeclared_servers() {
    let text = r#"{"theme": "dark", "mcpServers": {
        "kept": {"url": "https://kept.test/mcp", "headers": {"A": "b"}}, "other": {"command": "x"}}}"#;
    let stand_in = |name: &str| (name == "kept").then(|| StandIn::Url("http://proxy/mcp".into()));
    let copy = McpConfig::parse(text).unwrap().rewritten(stand_in).unwrap();
    let kept = json!({"url": "http://proxy/mcp", "headers": {"A": "b"}});
    let expected = json!({"theme": "dark", "mcpServers": {"kept": kept}});
    assert_eq!(serde_json::from_str::<Value>(&copy).unwrap(), expected);
}

#[test]
fn a_remote_host_is_staging_only_if_someone_says_so() {
    let link = |name: &str, protocol, address: &str| DependencyDraft {
        name: name.into(),
        protocol,
        address: address.into(),
        ..DependencyDraft::default()
    };
    let mut connection = connection(vec![
        link("pay", Protocol::Mcp, "https://pay.test/mcp"),
        link("model", Protocol::Openai, "https://llm.test/v1"),
    ]);
    assert!(
        connection
            .drill(&mut Secrets::default())
            .unwrap_err()
            .contains("pay.test")
    );

    connection.staging = vec!["pay.test".into()];
    let Drill {
        id,
        environment,
        agent,
        ..
    } = connection.drill(&mut Secrets::default()).unwrap();
    assert_eq!(id, "refund-agent");
    assert_eq!(
        (environment.hosts, environment.shared),
        (vec!["pay.test".into()], vec!["llm.test".into()])
    );
    assert_eq!(agent.command.unwrap()[2], "--servers=${mcp_config}");
    assert_eq!(agent.env["OPENAI_BASE_URL"], "${model.url}");

    connection.mcp_config.clear();
    let unwired = connection.drill(&mut Secrets::default()).unwrap_err();
    assert!(unwired.contains("how the agent finds `pay`"), "{unwired}");
}

#[test]
fn dependencies_are_guessed_from_the_variables_that_the_source_reads() {
    let source = r#"from openai import OpenAI
        a = os.environ["PAYMENTS_MCP_URL"]; b = os.getenv('DESK_COMMAND', 'python desk.py')
        const c = process.env.CRM_BASE_URL ?? "http://localhost:9/api"; os.environ["DATABASE_URL"]"#;
    let links = links_in_source(source, |name| {
        (name == "DATABASE_URL").then(|| "postgres://x".into())
    });
    let found: Vec<_> = links
        .iter()
        .map(|link| {
            (
                &*link.name,
                link.protocol,
                link.address.clone() + &link.command,
            )
        })
        .collect();
    assert_eq!(
        found,
        [
            (
                "model",
                Protocol::Openai,
                "https://api.openai.com/v1".into()
            ),
            ("payments", Protocol::Mcp, String::new()),
            ("desk", Protocol::Mcp, "python desk.py".into()),
            ("crm", Protocol::Http, "http://localhost:9/api".into()),
        ]
    );
}

#[test]
fn a_model_is_known_by_its_sdk_or_its_variable() {
    let set = |name: &str| (name == "OLLAMA_HOST").then(|| "gpu.test".to_owned());
    for (source, protocol, variable, address) in [
        (
            "from openai import AzureOpenAI",
            Protocol::Openai,
            "AZURE_OPENAI_ENDPOINT",
            "",
        ),
        (
            "getenv('OPENAI_API_BASE')",
            Protocol::Openai,
            "OPENAI_API_BASE",
            "https://api.openai.com/v1",
        ),
        (
            "getenv('OLLAMA_ENDPOINT', 'http://llm.test')",
            Protocol::Ollama,
            "OLLAMA_ENDPOINT",
            "http://llm.test",
        ),
        (
            "import ollama",
            Protocol::Ollama,
            "OLLAMA_HOST",
            "http://gpu.test:11434",
        ),
        (
            "from google import genai",
            Protocol::Gemini,
            "GOOGLE_GEMINI_BASE_URL",
            "https://generativelanguage.googleapis.com",
        ),
    ] {
        let links = links_in_source(source, set);
        let found: Vec<_> = links
            .iter()
            .map(|link| (link.protocol, &*link.variable, &*link.address))
            .collect();
        assert_eq!(found, [(protocol, variable, address)]);
    }
    let given =
        DependencyDraft::found_in("AZURE_OPENAI_ENDPOINT", Protocol::Http, "https://llm.test");
    assert_eq!(given.protocol, Protocol::Openai);
}

#[test]
fn proposals_are_valid_drills_and_the_riskiest_comes_first() {
    let mut drill: Drill = serde_json::from_value(json!({
        "version": 1, "id": "a", "environment": {"tier": "staging"}, "agent": {"command": ["a"]},
        "dependencies": {
            "api": {"protocol": "http", "url": "http://localhost"},
            "db": {"protocol": "tcp", "address": "localhost:1"},
            "model": {"protocol": "openai", "url": "http://localhost"},
            "pay": {"protocol": "mcp", "command": ["pay"]},
        },
    }))
    .unwrap();
    let call = |dependency: &str, tool: Option<&str>, route: Option<&str>| Call {
        dependency: dependency.into(),
        tool: tool.map(Into::into),
        route: route.map(Into::into),
        ..Call::default()
    };
    let calls = [
        Call {
            role: CallRole::Model,
            ..call("model", None, None)
        },
        call("api", None, Some("GET /orders/1042")),
        call("api", None, Some("POST /notes")),
        call("db", None, None),
        call("pay", Some("issue_refund"), None),
    ];
    let mut catalog = ToolCatalog::default();
    catalog.list(
        "pay",
        &[ToolInfo {
            name: "void_payment".into(),
            ..ToolInfo::default()
        }],
    );
    let map = AgentMap::new(&drill, &catalog, &[], &calls);
    map.name_routes(&mut drill);
    assert_eq!(
        drill.dependencies["api"].tools["get_orders_id"],
        "GET /orders/{id}"
    );

    let proposals = propose(&drill, &map);
    assert_eq!(proposals[0].id, "agent-pay-issue-refund-reply-lost");
    assert_eq!(proposals[1].id, "agent-api-post-notes-reply-lost");
    assert_eq!(
        proposals.len(),
        4 + 4 + 3 + 2 + 2,
        "a tool that was not called gets none"
    );
    for proposal in proposals {
        let drill = proposal.drill(&drill, proposal.hypothesis.clone());
        assert_eq!(
            Drill::from_yaml(&edit::to_yaml(&drill).unwrap()).unwrap(),
            drill
        );
        assert!(
            proposal
                .hypothesis
                .cannot_fail(&drill, &Default::default())
                .is_empty()
        );
    }
}

#[test]
fn a_write_that_only_failed_gets_no_drill_about_what_follows_its_work() {
    let drill: Drill = serde_json::from_value(json!({
        "version": 1, "id": "a", "environment": {"tier": "staging"}, "agent": {"command": ["a"]},
        "dependencies": {"pay": {"protocol": "mcp", "command": ["pay"]}},
    }))
    .unwrap();
    for (second, expected) in [("failed", 0), ("unknown", 0), ("succeeded", 2)] {
        let call = |did| json!({"dependency": "pay", "tool": "issue_refund", "did": did});
        let calls = json!([call("failed"), call(second)]);
        let calls: Vec<Call> = serde_json::from_value(calls).unwrap();
        let map = AgentMap::new(&drill, &ToolCatalog::default(), &[], &calls);
        let mut proposals = propose(&drill, &map);
        proposals.retain(|proposal| proposal.fault.at == Some(Moment::AfterExecution));
        assert_eq!(proposals.len(), expected, "{second}");
    }
}

#[test]
fn a_function_and_the_call_that_it_makes_are_mapped_once_at_the_wire() {
    let drill: Drill = serde_json::from_value(json!({
        "version": 1, "id": "a", "environment": {"tier": "staging"}, "agent": {"command": ["a"]},
        "dependencies": {
            "model": {"protocol": "openai", "url": "http://localhost"},
            "pay": {"protocol": "mcp", "command": ["pay"]},
        },
    }))
    .unwrap();
    let calls: Vec<Call> = serde_json::from_value(json!([
        {"id": 1, "dependency": "model", "tool": "refund", "role": "in_process", "wrapped": [2]},
        {"id": 2, "dependency": "pay", "tool": "issue_refund"},
        {"id": 3, "dependency": "model", "tool": "save_note", "role": "in_process"},
    ]))
    .unwrap();
    let map = AgentMap::new(&drill, &ToolCatalog::default(), &[], &calls);
    let mapped: Vec<_> = (map.tools())
        .map(|tool| {
            (
                tool.target.to_string(),
                Vec::from_iter(tool.through.clone()),
            )
        })
        .collect();
    let wire = ("pay.issue_refund".to_owned(), vec!["refund".to_owned()]);
    assert_eq!(mapped, [("model.save_note".into(), vec![]), wire]);
    assert_eq!(
        propose(&drill, &map)[0].fault.target,
        "pay.issue_refund".into()
    );
}
