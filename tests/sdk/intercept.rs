//! Clients that no variable can turn: one ignores the proxy's, and one carries its own roots.

use serde_json::json;

use crate::support::skipped::skipped;
use crate::support::upstream::Upstream;
use crate::support::{Sandbox, python};

const AGENT: &str = "import asyncio, aiohttp, stripe

async def look():
    async with aiohttp.ClientSession() as session:
        (await session.get('https://api.pay.test/v1/orders')).raise_for_status()

asyncio.run(look())
stripe.api_key, stripe.api_base = 'sk_test_madeup', 'https://api.pay.test'
stripe.Refund.create(charge='ch_1')
";

#[test]
fn aiohttp_and_stripe_reach_the_proxy_by_their_built_in_address() {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    let drill = json!({
        "version": 1, "id": "refund", "environment": {"tier": "staging"},
        "agent": {"command": [python("sdks"), "-c", AGENT]},
        "dependencies": {"pay": {
            "protocol": "http", "url": format!("http://{}", upstream.address),
            "intercept": "https://api.pay.test",
        }},
    });
    sandbox.write("drill.json", drill.to_string());
    let ran = sandbox.run(&["baseline", "drill.json"]);
    if ran.code == Some(3) && ran.stderr.contains("namespaces") {
        return skipped("the fence, which needs namespaces");
    }
    ran.exits(0);
    assert_eq!(upstream.requests(), ["GET /v1/orders", "POST /v1/refunds"]);
}
