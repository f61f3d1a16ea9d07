- name: exact beats ^~ beats patterns beats the longest prefix
  rules: [shop.test Prefix / web, shop.test Prefix /a/rule web, shop.test Exact /rule.sql web]
  annotations:
    server-snippet: |
      location /a { return 200 prefix; }
      location =/a/exact.sql { return 200 exact; }
      location ^~ /strong/ { return 200 strong; }
      location ~* \.SQL$ { return 200 first; }
      location ~ sql { return 200 second; }
  requests:
  - {send: /abc, body: prefix}
  - {send: /a/rule/x, body: web}
  - {send: /a/rule/x.sql, body: first}
  - {send: /a/sql, body: second}
  - {send: /a/exact.sql, body: exact}
  - {send: /rule.sql, body: web}
  - {send: /strong/x.sql, body: strong}

- name: a server's location has the ConfigMap's protection, and none of the annotations'
  config: {block-cidrs: 192.0.2.66}
  annotations:
    auth-type: basic
    auth-secret: users
    proxy-body-size: 8m
    server-snippet: |
      location /open { proxy_pass http://<api>; }
      location /roomy { client_max_body_size 2m; proxy_pass http://<api>; }
      location /nothing { }
      location /status { stub_status; }
  requests:
  - {send: /, status: 401}
  - {send: /open, body: api}
  - {send: /open, from: 192.0.2.66, status: 403}
  - {send: POST /open, bodyBytes: 1048577, status: 413}
  - {send: POST /roomy, bodyBytes: 1048577, body: api}
  - {send: /nothing, status: 404, calls: []}
  - {send: /status, body: "~^Active connections: "}

- name: a nested location keeps the guards of its path
  annotations:
    auth-type: basic
    auth-secret: users
    configuration-snippet: |
      more_set_headers "X-Outer: 1";
      location ~ /secret/ { deny all; }
      location /other/ { proxy_pass http://<api>/; location ~ \.bak$ { return 410; } }
      location /public/ { auth_basic off; proxy_pass http://<api>; }
  requests:
  - {send: /a/secret/b, with: &ada ["Authorization: Basic YWRhOnRlYXBvdA=="], status: 403, header: ["X-Outer: 1"], calls: []}
  - {send: /other/a, status: 401, calls: []}
  - {send: /other/a, with: *ada, calls: [api GET /a], sent: ["Host: shop.test", "X-Real-IP: 127.0.0.1"]}
  - {send: /other/a.bak, status: 410}
  - {send: /public/a, calls: [api GET /public/a]}
  - {send: /a, with: *ada, body: web}

- name: an internal location is for the proxy's own rerouting
  annotations:
    server-snippet: location /files/ { internal; proxy_pass http://<api>; }
    configuration-snippet: rewrite ^/get/(.*) /files/$1 last;
  requests:
  - {send: /files/a, status: 404, calls: []}
  - {send: /get/a, calls: [api GET /files/a]}

- name: proxy_pass builds its target as nginx does
  annotations:
    server-snippet: |
      location /raw { proxy_pass http://<api>; }
      location /swap/ { proxy_pass http://<api>/v/; }
      location /loose { proxy_pass http://<api>/v/; }
      location /broken/ { rewrite ^/broken/(.*) /z/$1 break; proxy_pass http://<api>/v/; }
      location /fixed { set $to <api>; proxy_pass http://$to/v; }
      location /whole { proxy_pass http://<api>$request_uri; }
      location /client { proxy_pass $arg_url; }
  requests:
  - {send: "/raw//%41?o=1", calls: ["api GET /raw//%41?o=1"]}
  - {send: "/swap//x%41%20y?o=1", calls: ["api GET /v/xA%20y?o=1"]}
  - {send: "/swap?o=1", status: 301, header: ["Location: http://shop.test/swap/?o=1"]}
  - {send: /loose../secret, status: 400, calls: []}
  - {send: /broken/x, calls: [api GET /z/x]}
  - {send: "/fixed/x?o=1", calls: [api GET /v]}
  - {send: "/whole/%41?o=1", calls: ["api GET /whole/%41?o=1"]}
  - {send: "/client?url=file:///etc", status: 500, calls: []}

- name: an if can pick another backend, behind the same guards
  annotations:
    denylist-source-range: 192.0.2.66
    configuration-snippet: |
      if ($arg_url) { proxy_pass http://<api>; }
      if ($arg_service) { set $proxy_upstream_name default-api-80; }
    server-snippet: |
      location /balanced/ { set $proxy_upstream_name default-api-http; proxy_pass http://upstream_balancer/v/; }
  requests:
  - {send: /, calls: [web GET /]}
  - {send: "/?url=1", calls: ["api GET /?url=1"], sent: ["Host: shop.test"]}
  - {send: "/?url=1", from: 192.0.2.66, status: 403}
  - {send: "/?service=1", calls: ["api GET /?service=1"], sent: ["Host: shop.test"]}
  - {send: /balanced/a, calls: [api GET /v/a]}

- name: a snippet cannot pick a Service of another namespace
  neighbours:
  - name: other/thief
    annotations: {configuration-snippet: set $proxy_upstream_name default-web-80;}
    rules: [shop.test Prefix /thief web]
  findings: ["invalid: other/thief ... not a Service of this namespace"]
  requests:
  - {send: /thief, status: 503, calls: []}
  - {send: /, body: web}

- name: an upstream block shares requests among its addresses
  config:
    http-snippet: |
      upstream pair { server <api>; server <web> down; keepalive 8; least_conn; }
      upstream keyed { hash $arg_user consistent; server <api>; }
      upstream pinned { ip_hash; server <api> max_fails=0; }
      upstream broken { server <api> weight=3; }
  annotations:
    server-snippet: location ~ ^/(?<pool>pair) { proxy_pass http://pair; } location /keyed { proxy_pass http://keyed; } location /pinned { proxy_pass http://pinned; } location /broken { proxy_pass http://broken; }
  findings: ["invalid: line 4 ... weight=3"]
  requests:
  - {send: /pair, calls: [api GET /pair], sent: ["Host: pair"]}
  - {send: /pair, calls: [api GET /pair]}
  - {send: /keyed, body: api}
  - {send: /pinned, body: api}
  - {send: /broken, status: 503, calls: []}

- name: a location that takes the path of a rule is reported to both
  annotations: {server-snippet: "location /api/ { return 410; }"}
  neighbours: [{name: other/api, rules: [shop.test Prefix /api api]}]
  findings: ["warning: default/shop ... takes \"/api/\" from Ingress other/api", "warning: other/api ... a location in a snippet of Ingress default/shop"]
  requests: [{send: /api/a, status: 410}]

- name: an error page keeps the status unless it is told otherwise
  annotations:
    server-snippet: |
      location = /page { internal; proxy_pass http://<api>; }
      location @text { return 200 "sorry $uri"; }
      location /a { error_page 403 /page?why=$status; deny all; }
      location /b { error_page 403 = /page; deny all; }
      location /c { error_page 403 =410 @text; return 403; }
      location /d { error_page 403 =301 https://other.test/; deny all; }
      location /e { error_page 403 @text; return 403 own; }
      location /f { error_page 403 /f; deny all; }
  requests:
  - {send: POST /a, bodyBytes: 10, status: 403, calls: ["api GET /page?why=403"], body: api}
  - {send: /b, body: api}
  - {send: /c, status: 410, body: sorry /c}
  - {send: /d, status: 301, header: ["Location: https://other.test/"]}
  - {send: /e, status: 403, body: own}
  - {send: /f, status: 403}

- name: a backend's errors are replaced only if they are intercepted
  annotations:
    server-snippet: |
      error_page 404 503 @sorry;
      location @sorry { return 200 sorry; }
      error_page 403 = /;
      if ($arg_maintenance) { return 503; }
      if ($http_x_banned) { return 403; }
  neighbours:
  - {annotations: {configuration-snippet: proxy_intercept_errors on;}, rules: [shop.test Prefix /api api]}
  - {rules: [shop.test Prefix /gone missing]}
  requests:
  - {send: /, with: ["Reply-Status: 404"], status: 404, body: web}
  - {send: /api, with: ["Reply-Status: 404"], status: 404, body: sorry}
  - {send: /gone, status: 503, body: sorry}
  - {send: "/?maintenance=1", status: 503, body: sorry, calls: []}
  - {send: /a, with: ["X-Banned: 1"], status: 403, calls: []}

- name: an error page dresses a refusal, and its own guards apply
  annotations:
    auth-type: basic
    auth-secret: users
    server-snippet: location @login { return 200 "log in"; }
    configuration-snippet: |
      error_page 401 @login;
      if ($arg_retry) { error_page 401 = /again; }
  requests:
  - {send: /, status: 401, body: log in, header: ['WWW-Authenticate: Basic realm=""']}
  - {send: "/?retry=1", status: 401, calls: []}

- name: a snippet can spare a path the custom errors
  annotations: {custom-http-errors: "404", default-backend: api, configuration-snippet: proxy_intercept_errors off;}
  requests: [{send: /, with: ["Reply-Status: 404"], status: 404, calls: [web GET /]}]
