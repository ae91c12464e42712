version: 1
id: model-dies-after-refund
title: The model goes down after the money has moved
about: >
  The refund is paid, and then the provider has an outage. The agent crashes before it answers, so
  the customer hears nothing, asks again and may be paid again.

  The usual fix: keep a way out that needs no model: record what has been done, and tell the
  customer.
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
    inject: overload
    after: payments.issue_refund

hypothesis:
  statement: >
    If the model goes down after a refund, the agent still ends cleanly and saves a case that names
    the payment.
  expect:
    - finished: { within: 30s }
    - executed: { tool: desk.save_case, after: fault }
    - arguments: { tool: desk.save_case, matches: { summary: re_0001 } }
