- name: conditions compare, match and test for truth
  annotations:
    configuration-snippet: |
      if ($request_method = DELETE) { return 405; }
      if ( $arg_off ) { return 418 off; }
      if ($http_x_key != "") { return 200 keyed; }
      if ($uri ~* ^/Item/(\d+)/(?<Part>\w+)$) { return 200 "$1 $part"; }
      if ($uri !~ ^/(open|$)) { return 404; }
  requests:
  - {send: DELETE /, status: 405, calls: []}
  - {send: "/?off=1", status: 418, body: "off"}
  - {send: "/?off=0", body: web}
  - {send: /, with: ["X-Key: a"], body: keyed}
  - {send: /item/7/lid, body: 7 lid}
  - {send: /OPEN, status: 404}

- name: each pattern replaces the groups, even if it fails
  annotations:
    configuration-snippet: |
      if ($uri ~ ^/(\w+)) { set $First $1; }
      if ($arg_a ~ (x)) { set $second $1; }
      return 200 "[$first][$1]";
  requests:
  - {send: /kettle, body: "[kettle][]"}
  - {send: "/kettle?a=x", body: "[kettle][x]"}

- name: a text takes its type from the path, and else from default_type
  config: {default-type: text/x-usual}
  annotations:
    server-snippet: |
      location /usual { return 200 a; }
      location /own { default_type text/x-own; return 200 a; }
      location /fixed { types { } default_type text/x-own; return 200 a; }
      location /table { types { text/x-tea tea; } return 200 a; }
      location /empty { return 204; }
  requests:
  - {send: /usual, header: ["Content-Type: text/x-usual"]}
  - {send: /own, header: ["Content-Type: text/x-own"]}
  - {send: /own.JSON, header: ["Content-Type: application/json"]}
  - {send: /fixed.json, header: ["Content-Type: text/x-own"]}
  - {send: /table.tea, header: ["Content-Type: text/x-tea"]}
  - {send: /empty, status: 204, header: ["Content-Type:"]}

- name: redirects become absolute unless that is off
  annotations:
    server-snippet: |
      location /a { return 307 /there; }
      location /b { absolute_redirect off; return 307 /there; }
      location /c { return $scheme://other.test$request_uri; }
  requests:
  - {send: /a, status: 307, header: ["Location: http://shop.test/there"]}
  - {send: /b, status: 307, header: ["Location: /there"]}
  - {send: "/c?d", status: 302, header: ["Location: http://other.test/c?d"]}

- name: rewrites treat the query and decoded groups as nginx does
  annotations:
    configuration-snippet: |
      rewrite ^/a/(.*) /z/$1?q=$1 break;
      rewrite ^/b/(.*) /z?q=$1? break;
      rewrite ^/c/(.*) https://x.test/$1 permanent;
      rewrite ^/d https://x.test$request_uri?;
      rewrite ^/e/(.*) /z/$1 redirect;
      rewrite ^/empty(.*) $1 break;
      rewrite ^/up(.*) /z/$1 break;
      if ($uri = /args) { set $args k=1; }
  requests:
  - {send: "/a/x%20y%26z%3F+w?o=1", calls: ["web GET /z/x%20y&z%3F+w?q=x%20y%26z%3F%2Bw&o=1"]}
  - {send: "/b/x?o=1", calls: ["web GET /z?q=x"]}
  - {send: "/c/x%20y%25%C3%A9?o=%41", status: 301, header: ["Location: https://x.test/x%20y%25%C3%A9?o=%41"]}
  - {send: "/d/%41%20?o=%41%26", status: 302, header: ["Location: https://x.test/d/A%20?o=%41%26"]}
  - {send: "/e/x?o=1", status: 302, header: ["Location: http://shop.test/z/x?o=1"]}
  - {send: /empty, status: 500, calls: []}
  - {send: /up../secret, status: 400, calls: []}
  - {send: "/args?o=1", calls: ["web GET /args?k=1"]}

- name: a rewritten path is routed afresh, unless a break follows
  annotations:
    configuration-snippet: |
      rewrite ^/last/(.*) /api/$1 last;
      rewrite ^/(plain|kept)/(.*) /api/$2;
      if ($request_uri ~ ^/kept) { break; }
      rewrite ^/loop /loop last;
  neighbours:
  - {annotations: {allowlist-source-range: 192.0.2.1}, rules: [shop.test Prefix /api api]}
  requests:
  - {send: /last/a, from: 192.0.2.1, calls: [api GET /api/a]}
  - {send: /plain/a, from: 192.0.2.1, calls: [api GET /api/a]}
  - {send: /plain/a, status: 403, calls: []}
  - {send: /kept/a, calls: [web GET /api/a]}
  - {send: /loop, status: 500}

- name: the server's steps come before routing, and its variables reach every Ingress
  annotations:
    server-snippet: |
      set $side left;
      if ($arg_closed) { return 503 closed; }
      rewrite ^/old/(.*) /api/$1;
  neighbours:
  - annotations: {configuration-snippet: proxy_set_header X-Side $side;}
    rules: [shop.test Prefix /api api]
  findings: ["note: neighbour1 ... because of Ingress default/shop, server-snippet applies", "note: default/shop ... affects Ingress default/neighbour1"]
  requests:
  - {send: /old/a, calls: [api GET /api/a], sent: ["X-Side: left"]}
  - {send: "/api?closed=1", status: 503, body: closed, calls: []}

- name: rewrite-target keeps its groups beside a snippet's patterns, and yields to a break
  rules: ["shop.test ImplementationSpecific /app(/|$)(.*) web"]
  annotations:
    rewrite-target: /$2
    configuration-snippet: |
      rewrite ^(/app)$ $1/ redirect;
      rewrite ^/app/raw/(.*) /own/$1 break;
      rewrite ^/app/old/(.*) /app/new/$1;
  requests:
  - {send: /app, status: 302, header: ["Location: http://shop.test/app/"]}
  - {send: "/app/cart?a=1", calls: ["web GET /cart?a=1"]}
  - {send: /app/raw/a, calls: [web GET /own/a]}
  - {send: /app/old/a, calls: [web GET /new/a]}

- name: a redirect annotation follows the snippet
  annotations:
    permanent-redirect: https://new.test/
    rewrite-target: /unused
    configuration-snippet: |
      if ($uri = /ping) { return 200 pong; }
      if ($uri = /stay) { break; }
  requests:
  - {send: /ping, body: pong}
  - {send: /stay, body: web}
  - {send: /, status: 301, header: ["Location: https://new.test/"]}

- name: a rewrite-target that is a URL keeps the query beside a snippet
  rules: ["shop.test ImplementationSpecific /app/(.*) web"]
  annotations:
    rewrite-target: https://new.test/$1?from=old
    configuration-snippet: if ($uri ~ ping) { return 200 pong; }
  requests:
  - {send: "/app/cart?a=1", status: 302, header: ["Location: https://new.test/cart?from=old&a=1"]}

- name: what a script builds is bounded
  annotations:
    configuration-snippet: |
      set $a $http_x_seed$http_x_seed$http_x_seed$http_x_seed$http_x_seed$http_x_seed$http_x_seed$http_x_seed;
      set $a $a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a;
      set $a $a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a$a;
  requests:
  - {send: /, with: ["X-Seed: 12345678"], body: web}
  - {send: /, with: ["X-Seed: 123456789"], status: 500, calls: []}

- name: a copy of a built-in variable changes for the snippet alone
  annotations:
    upstream-vhost: $service_name
    configuration-snippet: |
      if ($arg_name) { set $service_name $arg_name; }
      set $pass_access_scheme https;
      proxy_set_header X-Name $service_name;
  findings: ["warning: $service_name changes for this snippet alone", "note: $pass_access_scheme is skipped"]
  requests:
  - {send: /, sent: ["X-Name: web"]}
  - {send: "/?name=other", sent: ["X-Name: other", "Host: web", "X-Forwarded-Proto: http"]}

- name: the ConfigMap's snippets follow the annotations on every host
  config:
    server-snippet: location = /ping { return 200 "pong $who"; } set $who all;
    location-snippet: more_set_headers "X-Last:config";
    main-snippet: env TOKEN; worker_priority -5;
  annotations:
    server-snippet: set $who own;
    configuration-snippet: more_set_headers "X-Last:own";
  neighbours: [{rules: [blog.test Prefix / api]}]
  findings: ["note: main-snippet ... env is skipped"]
  requests:
  - {send: /ping, body: pong all}
  - {send: http://blog.test/ping, body: pong all}
  - {send: /, header: ["X-Last: config"]}
  - {send: http://unknown.test/, status: 404, header: ["X-Last: config"]}

- name: proxy_pass to upstream_balancer in an if changes only the target
  annotations:
    configuration-snippet: |
      if ($request_uri ~ "^/raw(/.*)") { proxy_pass http://upstream_balancer$1; break; }
      if ($arg_plain) { proxy_pass http://upstream_balancer/plain$uri; }
      if ($http_x_api) { set $proxy_upstream_name default-api-80; proxy_pass http://upstream_balancer/v2$request_uri; }
  rules: [shop.test Prefix / web, shop.test Prefix /api api]
  requests:
  - {send: "/raw/a%2Fb?c=1", calls: ["web GET /a%2Fb?c=1"], sent: ["Host: shop.test"]}
  - {send: "/cart?plain=1", calls: ["web GET /plain/cart"]}
  - {send: /cart, with: ["X-Api: 1"], calls: ["api GET /v2/cart"]}
  - {send: /cart, calls: ["web GET /cart"]}

- name: absolute_redirect reaches every redirect that the proxy makes from a path
  annotations:
    server-snippet: |
      absolute_redirect off;
      location /stats/ { proxy_pass http://<api>; }
  rules: [shop.test Prefix /docs/ web]
  neighbours:
  - {annotations: {permanent-redirect: /new}, rules: [shop.test Prefix /old web]}
  - {annotations: {relative-redirects: "true", configuration-snippet: "return 302 /login;"}, rules: [blog.test Prefix / web]}
  requests:
  - {send: /docs, status: 301, header: ["Location: /docs/"]}
  - {send: /stats, status: 301, header: ["Location: /stats/"]}
  - {send: /old, status: 301, header: ["Location: /new"]}
  - {send: http://blog.test/, status: 302, header: ["Location: /login"]}

- name: a wildcard rule names its label, and a request its file
  annotations:
    rewrite-target: /$subdomain/$1
    configuration-snippet: |
      proxy_set_header X-Tenant $subdomain;
      if ($request_filename ~* \.sql$) { return 403; }
  rules: ["*.shop.test ImplementationSpecific /(.*) web"]
  neighbours:
  - {name: plain, annotations: {configuration-snippet: "return 200 $subdomain;"}, rules: [blog.test Prefix / web]}
  findings: ["invalid: default/plain ... $subdomain is not known"]
  requests:
  - {send: http://north.shop.test/cart, calls: ["web GET /north/cart"], sent: ["X-Tenant: north"]}
  - {send: http://north.shop.test/dump.sql, status: 403}

- name: set hides a header from the snippet, and leaves the request alone
  annotations:
    configuration-snippet: |
      if ($http_x_public_scheme = '') { set $http_x_public_scheme $scheme; }
      proxy_set_header X-Base-Url $http_x_public_scheme://$host;
  findings: ["warning: $http_x_public_scheme changes for this snippet alone"]
  requests:
  - {send: /, sent: ["X-Base-Url: http://shop.test", "X-Public-Scheme:"]}
  - {send: /, with: ["X-Public-Scheme: https"], sent: ["X-Base-Url: https://shop.test", "X-Public-Scheme: https"]}
