- name: a map tries keys, then wildcards, then patterns, then the default
  config:
    http-snippet: |
      map $http_x_site $kind {
        hostnames;
        default          "other $http_x_site";
        ~^(?<first>w+)\. "pattern $first $1";
        .shop.test       shops;
        *.old.shop.test  old;
        mail.*           mail;
        WWW.shop.test    exact;
        \default         word;
        ""               none;
      }
      map $http_upgrade $connection_upgrade { default upgrade; '' close; }
  annotations: {configuration-snippet: return 200 "$KIND $connection_upgrade";}
  requests:
  - {send: /, with: ["X-Site: www.SHOP.test."], body: exact close}
  - {send: /, with: ["X-Site: shop.test"], body: shops close}
  - {send: /, with: ["X-Site: mail.a.old.shop.test"], body: old close}
  - {send: /, with: ["X-Site: mail.other.test"], body: mail close}
  - {send: /, with: ["X-Site: ww.other.test"], body: pattern ww ww close}
  - {send: /, with: ["X-Site: default"], body: word close}
  - {send: /, with: ["X-Site: a"], body: other a close}
  - {send: /, body: none close}

- name: geo takes the narrowest network
  config:
    http-snippet: |
      geo $place { default away; 192.0.2.0/24 office; 192.0.2.7 desk; 2001:db8::/32 six; 198.51.100.0/24 gone; delete 198.51.100.0/24; }
      geo $arg_address $asked { 192.0.2.0/24 office; }
  annotations: {configuration-snippet: 'return 200 "$place/$asked";'}
  requests:
  - {send: "/?address=192.0.2.1", from: 192.0.2.1, body: office/office}
  - {send: "/?address=nonsense", from: 192.0.2.7, body: desk/}
  - {send: /, from: "2001:db8::1", body: six/}
  - {send: /, from: 198.51.100.1, body: away/}

- name: split_clients deals as nginx does
  config:
    http-snippet: split_clients $arg_id $share { 25% a; 25.5% b; 30% c; * d; }
  annotations: {configuration-snippet: return 200 $share;}
  requests:
  - {send: "/?id=", body: a}
  - {send: "/?id=1", body: b}
  - {send: "/?id=22", body: c}
  - {send: "/?id=333", body: b}
  - {send: "/?id=4444", body: d}
  - {send: "/?id=55555", body: d}
  - {send: "/?id=ada", body: b}
  - {send: "/?id=grace", body: c}
  - {send: "/?id=barbara", body: c}
  - {send: "/?id=margaret", body: d}
  - {send: "/?id=katherine", body: c}
  - {send: "/?id=192.0.2.17", body: c}

- name: a table may read what an Ingress sets, and serves annotations too
  config:
    http-snippet: map $tenant $inner { north north.test; }
  annotations:
    upstream-vhost: $inner
    configuration-snippet: set $tenant $arg_tenant;
  findings: ["warning: nothing in the ConfigMap sets $tenant"]
  requests: [{send: "/?tenant=north", sent: ["Host: north.test"]}]

- name: sub_filter replaces once by default, in listed types
  annotations:
    configuration-snippet: sub_filter cat "dog $arg_n"; sub_filter </head> "<b></head>";
  neighbours:
  - annotations: {configuration-snippet: sub_filter cat dog; sub_filter_once off; sub_filter_types text/css; sub_filter_last_modified on;}
    rules: [shop.test Prefix /all web]
  requests:
  - send: "/?n=1"
    with: ["Reply-Header: Content-Type: text/html", 'Reply-Header: ETag: "1"', "Reply-Body: CAT cat</head>"]
    header: ["ETag:"]
    body: dog 1 cat<b></head>
  - {send: /, with: &css ["Reply-Header: Content-Type: text/css", 'Reply-Header: ETag: "1"', "Reply-Body: cat cat"], body: cat cat}
  - {send: /all, with: *css, header: ['ETag: W/"1"'], body: dog dog}
  - {send: /all, with: ["Reply-Header: Content-Type: text/css", "Reply-Header: Content-Encoding: odd", "Reply-Body: cat"], body: cat}

- name: compression can be turned on and tuned
  annotations:
    server-snippet: gzip on; gzip_types text/x-own; gzip_min_length 3; gzip_comp_level 9; gzip_disable old-browser; gzip_http_version 1.0;
  neighbours:
  - {annotations: {configuration-snippet: gzip off;}, rules: [shop.test Prefix /off web]}
  - {annotations: {configuration-snippet: brotli on; brotli_types text/x-own; brotli_min_length 1; brotli_comp_level 1;}, rules: [shop.test Prefix /br web]}
  - {rules: [blog.test Prefix / web]}
  requests:
  - {send: /, with: &accepting ["Accept-Encoding: gzip, br", "Reply-Header: Content-Type: text/x-own"], header: ["Content-Encoding: gzip"]}
  - {send: /, with: ["Accept-Encoding: gzip", "Reply-Header: Content-Type: text/x-own", "Reply-Body: a"], header: ["Content-Encoding:"]}
  - {send: /, with: ["Accept-Encoding: gzip", "Reply-Header: Content-Type: text/x-own", "User-Agent: Old-Browser"], header: ["Content-Encoding:"]}
  - {send: /off, with: *accepting, header: ["Content-Encoding:"]}
  - {send: /br, with: *accepting, header: ["Content-Encoding: br"]}
  - {send: http://blog.test/, with: *accepting, header: ["Content-Encoding:"]}
