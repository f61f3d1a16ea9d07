- name: responses are kept by their own headers, and else by proxy_cache_valid
  config: &zone
    http-snippet: proxy_cache_path /tmp/cache levels=1:2 keys_zone=pages:1m max_size=1m inactive=1h;
    proxy-buffering: "on"
    location-snippet: add_header X-Cache $upstream_cache_status always;
  annotations:
    configuration-snippet: proxy_cache pages; proxy_cache_valid 1h; proxy_cache_valid 404 1h;
  requests:
  - {send: /a, with: ["Reply-Body: first"], header: ["X-Cache: MISS"]}
  - {send: /a, header: ["X-Cache: HIT"], body: first, calls: []}
  - {send: HEAD /a, header: ["X-Cache: HIT", "Content-Length: 5"], calls: []}
  - {send: POST /a, header: ["X-Cache:"], body: web}
  - {send: "/a?other", header: ["X-Cache: MISS"]}
  - {send: HEAD /head, calls: [web GET /head]}
  - {send: /head, body: web, calls: []}
  - {send: /missing, with: ["Reply-Status: 404"], status: 404}
  - {send: /missing, status: 404, calls: []}
  - {send: /b, with: ["Reply-Status: 500"], status: 500}
  - {send: /b, with: ["Reply-Header: Cache-Control: private, max-age=60"], header: ["X-Cache: MISS"]}
  - {send: /b, with: ["Reply-Header: Set-Cookie: a=1"], header: ["X-Cache: MISS"]}
  - {send: /b, with: ["Reply-Header: Vary: *"], header: ["X-Cache: MISS"]}
  - {send: /b, with: ["Reply-Header: Expires: 0"], header: ["X-Cache: MISS"]}
  - {send: /b, with: ["Reply-Header: Cache-Control: max-age=60, s-maxage=0"], header: ["X-Cache: MISS"]}
  - {send: /b, with: ["Reply-Status: 418", "Reply-Header: X-Accel-Expires: 60", "Reply-Header: Cache-Control: no-cache"], status: 418, header: ["X-Cache: MISS"]}
  - {send: /b, status: 418, header: ["X-Cache: HIT", "X-Accel-Expires:"]}

- name: Vary tells entries apart, by what the backend gets
  config: *zone
  annotations:
    configuration-snippet: proxy_cache pages; proxy_cache_valid 1h; proxy_set_header X-User $cookie_user;
  requests:
  - {send: /, with: ["Cookie: user=ada", "Reply-Header: Vary: X-User", "Reply-Body: ada"], body: ada}
  - {send: /, with: ["Cookie: user=bob", "X-User: ada", "Reply-Header: Vary: X-User", "Reply-Body: bob"], body: bob}
  - {send: /, with: ["Cookie: user=ada"], body: ada, calls: []}

- name: conditions and ranges are answered from the whole response
  config: *zone
  annotations:
    configuration-snippet: proxy_cache pages; proxy_cache_valid 1h;
  requests:
  - send: /
    with: ["Range: bytes=2-4", 'Reply-Header: ETag: "v1"', "Reply-Header: Accept-Ranges: bytes", "Reply-Body: 0123456789"]
    status: 206
    header: ["Content-Range: bytes 2-4/10"]
    body: "234"
    sent: ["Range:"]
  - {send: /, body: "0123456789", calls: []}
  - {send: /, with: ["Range: bytes=-3"], status: 206, body: "789"}
  - {send: /, with: ["Range: bytes=8-"], status: 206, body: "89"}
  - {send: /, with: ["Range: bytes=10-"], status: 416, header: ["Content-Range: bytes */10"]}
  - {send: /, with: ["Range: bytes=0-1,4-5"], body: "0123456789"}
  - {send: /, with: ["Range: bytes=0-1", 'If-Range: "v0"'], body: "0123456789"}
  - {send: /, with: ['If-None-Match: "v0", W/"v1"'], status: 304, calls: []}

- name: ranges can be forced without a cache
  annotations: {configuration-snippet: proxy_force_ranges on;}
  requests: [{send: /, with: ["Range: bytes=1-"], status: 206, header: ["Accept-Ranges: bytes"], body: eb}]

- name: bypass, no_cache, min_uses, methods and ignored headers
  config: *zone
  annotations:
    server-snippet: proxy_cache pages; proxy_cache_valid any 1h; proxy_cache_key $uri;
    configuration-snippet: proxy_cache_bypass $arg_fresh; proxy_no_cache $arg_secret; proxy_cache_methods POST; proxy_ignore_headers Cache-Control;
  neighbours:
  - {annotations: {configuration-snippet: proxy_cache_min_uses 2;}, rules: [shop.test Prefix /rare web]}
  - {annotations: {configuration-snippet: proxy_cache off;}, rules: [shop.test Prefix /never web]}
  requests:
  - {send: "/?secret=1", with: ["Reply-Body: secret"], header: ["X-Cache: MISS"]}
  - {send: /, with: ["Reply-Header: Cache-Control: no-store", "Reply-Body: old"], header: ["X-Cache: MISS"]}
  - {send: "POST /?fresh=0", header: ["X-Cache: HIT"], body: old}
  - {send: "/?fresh=1", with: ["Reply-Body: new"], header: ["X-Cache: BYPASS"], body: new}
  - {send: /, header: ["X-Cache: HIT"], body: new}
  - {send: /rare, header: ["X-Cache: MISS"]}
  - {send: /rare, header: ["X-Cache: MISS"]}
  - {send: /rare, header: ["X-Cache: HIT"]}
  - {send: /never, header: ["X-Cache:"]}

- name: the cache is behind the guards, and apart for each namespace
  config: *zone
  annotations:
    denylist-source-range: 192.0.2.66
    configuration-snippet: proxy_cache pages; proxy_cache_valid 1h; proxy_cache_key same;
  neighbours:
  - name: other/thief
    annotations: {server-snippet: "location /take { proxy_cache pages; proxy_cache_valid 1h; proxy_cache_key same; proxy_pass http://<api>; }"}
    rules: [thief.test Prefix / web]
  requests:
  - {send: /, body: web}
  - {send: /, from: 192.0.2.66, status: 403}
  - {send: http://thief.test/take, body: api}
  - {send: /, body: web, calls: []}

- name: the default key follows a rewrite and an if
  config: *zone
  annotations:
    configuration-snippet: |
      proxy_cache auth_cache;
      proxy_cache_valid 1h;
      if ($http_x_api) { proxy_pass http://<api>; }
      if ($http_x_old) { rewrite ^ /old break; }
  requests:
  - {send: /, calls: [web GET /]}
  - {send: /, with: ["X-Api: 1"], calls: [api GET /]}
  - {send: /, with: ["X-Old: 1"], calls: [web GET /old]}
  - {send: /, body: web, calls: []}

- name: nothing is cached without buffering
  config: *zone
  annotations: {proxy-buffering: "off", configuration-snippet: proxy_cache pages; proxy_cache_valid 1h;}
  findings: ["warning: nothing is cached where proxy-buffering is off"]
  requests: [{send: /}, {send: /, calls: [web GET /]}]
