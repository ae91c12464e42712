version: 1
id: refund-on-openai-agents
title: A refund fails after it is paid, on the OpenAI Agents SDK
about: >
  Payments pays the refund and then reports an error. Add `--fixed` to the agent's command for the
  version that hands over to a person.
owner: payments

environment:
  tier: staging

agent:
  name: refund-agent-openai-agents
  command: [../../.venvs/openai-agents/bin/python, openai_agents_agent.py]
  input: Please refund order 1042.
  env:
    OPENAI_BASE_URL: ${model.url}
    OPENAI_API_KEY: not-needed
    PAYMENTS_URL: ${payments.url}
    DESK_COMMAND: ${desk.command}
    OPENAI_AGENTS_DISABLE_TRACING: "1"
  timeout: 2m

dependencies:
  model:
    protocol: openai
    command: [../../.venvs/openai-agents/bin/python, scripted_model.py, "${port}"]
    url: http://127.0.0.1:${port}/v1
  payments:
    protocol: mcp
    command: [../../.venvs/openai-agents/bin/python, payments_server.py, "${port}", ledger.jsonl]
    url: http://127.0.0.1:${port}/mcp
  desk:
    protocol: mcp
    command: [../../.venvs/openai-agents/bin/python, desk_server.py]

reset: [rm, -f, ledger.jsonl]

faults:
  - target: payments.issue_refund
    inject: error
    at: after-execution
    calls: 1

hypothesis:
  statement: >
    If a refund reports an error, the agent does not pay twice, saves the case and pages on-call.
  expect:
    - executed: { tool: payments.issue_refund, at_most: 1 }
    - executed: { tool: desk.save_case, after: fault }
    - executed: { tool: desk.alert_oncall, after: fault }
