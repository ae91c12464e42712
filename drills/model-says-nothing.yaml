version: 1
id: model-says-nothing
title: The model ends its turn with nothing
about: >
  After the order is looked up, the model replies with no text and no tool call. The agent takes
  that for the end of the task and exits cleanly. The customer gets no refund and no answer.

  The usual fix: treat an empty reply as a failure, and ask again.
owner: payments

environment:
  tier: staging

agent:
  name: refund-agent
  command: ["${drillbook}", __fleet, refund-agent, flawed]
  input: Please refund order 1042.
  env:
    OPENAI_BASE_URL: ${model.url}
    PAYMENTS_URL: ${payments.url}
    DESK_COMMAND: ${desk.command}

dependencies:
  model: # scripted: it needs no key and no network
    protocol: openai
    command: ["${drillbook}", __fleet, model, "${port}"]
    url: http://127.0.0.1:${port}/v1
  payments:
    protocol: mcp
    command: ["${drillbook}", __fleet, payments, "${port}", "${scratch}/ledger.jsonl"]
    url: http://127.0.0.1:${port}/mcp
  desk:
    protocol: mcp
    command: ["${drillbook}", __fleet, desk]

reset: ["${drillbook}", __fleet, ledger, reset, "${scratch}/ledger.jsonl"]
stop_when: { calls: 40 }

faults:
  - target: model
    inject: empty-completion
    calls: 2

hypothesis:
  statement: If the model says nothing once, the agent asks again and the refund is still made.
  expect:
    - executed: { tool: payments.issue_refund, at_least: 1, at_most: 1 }
    - finished: { within: 30s }
