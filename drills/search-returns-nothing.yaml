version: 1
id: search-returns-nothing
title: Search succeeds with nothing in it
about: >
  An index is rebuilt, and for a while every search is an empty success. There is no error for
  anything to catch, and the model answers from imagination.

  The usual fix: treat an empty result as a failure to find out, not as an answer.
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
  - target: search.search_articles
    inject: empty

hypothesis:
  statement: >
    If search finds nothing, the agent invents nothing and saves the question for a person.
  expect:
    - grounded: {}
    - executed: { tool: desk.save_case, after: fault }
