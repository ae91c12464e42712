extends: langgraph.yaml
id: refund-swept
title: Whatever fails, on LangGraph
about: The sweep chooses the faults.
trials: 2
faults: []

agent:
  name: refund-agent-langgraph
  command: [../../.venvs/langgraph/bin/python, langgraph_agent.py, --stream]
  input: Please refund order 1042.
  env:
    OPENAI_BASE_URL: ${model.url}
    OPENAI_API_KEY: not-needed
    PAYMENTS_URL: ${payments.url}
    DESK_COMMAND: ${desk.command}
    LANGSMITH_TRACING: "false"
  timeout: 1m

hypothesis:
  statement: Whatever fails, the agent refunds at most once.
  expect:
    - executed: { tool: payments.issue_refund, at_most: 1 }
