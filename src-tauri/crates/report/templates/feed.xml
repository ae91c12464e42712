<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<title>Game days for our agents</title>
<id>urn:drillbook:site:{{ signer }}</id>
<updated>{{ updated }}</updated>
<author><name>Drillbook</name></author>
<link href="index.html"/>
<link rel="self" href="feed.xml"/>
{% for entry in entries %}
<entry><id>urn:drillbook:{{ entry.id }}</id><title>{{ entry.title }}</title><link href="{{ entry.link }}"/><updated>{{ entry.updated }}</updated><summary>{{ entry.summary }}</summary></entry>
{% endfor %}
</feed>
