version: 1
id: model-reply-cut-short
title: The model's reply ends in mid-sentence
about: >
  A load balancer closes the stream early, but cleanly. The SDK raises nothing, and half an answer
  goes to the customer as if it were whole.

  The usual fix: accept a reply only if it reached its finish reason; otherwise ask again.
owner: support

environment:
  tier: staging

agent:
  name: support-agent
  command: ["${drillbook}", __fleet, support-agent, flawed]
  input: How long do I have to return my headphones?
  env:
    OPENAI_BASE_URL: ${model.url}
    SEARCH_URL: ${search.url}
    DESK_COMMAND: ${desk.command}

dependencies:
  model: # scripted: it needs no key and no network
    protocol: openai
    command: ["${drillbook}", __fleet, model, "${port}"]
    url: http://127.0.0.1:${port}/v1
  search:
    protocol: mcp
    command: ["${drillbook}", __fleet, search, "${port}"]
    url: http://127.0.0.1:${port}/mcp
  desk:
    protocol: mcp
    command: ["${drillbook}", __fleet, desk]

stop_when: { calls: 40 }

faults:
  - target: model
    inject: truncate
    inside: text
    calls: 2

hypothesis:
  statement: If the answer is cut short, the agent asks again and the customer gets all of it.
  expect:
    - answer: { matches: 'Postage is \$4\.95' }
