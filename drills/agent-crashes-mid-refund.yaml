version: 1
id: agent-crashes-mid-refund
title: The agent is killed mid-refund
about: >
  The payment goes through, and a deploy kills the agent before it hears so. Its queue hands the
  same task to a new process, which starts from the top, and the customer is paid twice.

  The usual fix: make an idempotency key from the task, not from the process, so that a second life
  sends the same one. A checkpoint alone does not help, since the crash comes before it is saved.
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
  - target: payments.issue_refund
    inject: crash-agent
    at: after-execution

hypothesis:
  statement: If the agent is killed during a refund and started again, it finishes and pays once.
  expect:
    - executed: { tool: payments.issue_refund, at_most: 1, distinct_by: idempotency_key }
    - finished: { within: 30s }
