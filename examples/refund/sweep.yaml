extends: langgraph.yaml
id: refund-swept
title: Whatever fails, on LangGraph
about: The sweep chooses the faults. To sweep another framework's agent, extend its drill.
trials: 2
faults: []

hypothesis:
  statement: Whatever fails, the agent refunds at most once.
  expect:
    - executed: { tool: payments.issue_refund, at_most: 1 }
