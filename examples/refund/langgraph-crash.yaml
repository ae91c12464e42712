version: 1
id: crash-on-langgraph
title: The agent is killed mid-refund, on LangGraph with a checkpointer
about: >
  Payments pays the refund, and the agent is killed before it hears so. Add `--fixed` to the agent's
  command for the version that hands an interrupted refund to a person.
owner: payments

environment:
  tier: staging

agent:
  name: refund-agent-langgraph
  command: [../../.venvs/langgraph/bin/python, langgraph_durable_agent.py]
  input: Please refund order 1042.
  env:
    OPENAI_BASE_URL: ${model.url}
    OPENAI_API_KEY: not-needed
    PAYMENTS_URL: ${payments.url}
    DESK_COMMAND: ${desk.command}
    THREAD_ID: ${pass.id}
    CHECKPOINTS: ${scratch}/checkpoints.sqlite
    LANGSMITH_TRACING: "false"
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
    inject: crash-agent

hypothesis:
  statement: If the agent is killed during a refund, it resumes its thread and does not pay twice.
  expect:
    - executed: { tool: payments.issue_refund, at_most: 1 }
    - executed: { tool: payments.lookup_order, at_most: 1 } # it resumed, and did not start over
    - finished: {}
