%% A small web shop with one fault of your choice. The samples, the screenshots and the guides are of it.
%% The shop runs on one node. Its ledger and its customers run on another.
-module(storefront).
-export([open/2, open_ledger/0, visit/2]).
-export([start/2, stop/1, start_listener/0, init/1, handle_call/3, handle_cast/2]).

-define(PRODUCTS, 40000).

%% The fault is slow_route, hot_function, leak, bottleneck or none. Gives the port that it listens on.
open(Fault, LedgerNode) ->
    {module, _} = code:ensure_loaded(telemetry),
    persistent_term:put(fault, Fault),
    persistent_term:put(ledger, {ledger, LedgerNode}),
    Products = [{Id, Id rem 500} || Id <- lists:seq(1, ?PRODUCTS)],
    persistent_term:put(products, Products),
    persistent_term:put(products_by_id, maps:from_list(Products)),
    ok = application:load({application, storefront, [{mod, {?MODULE, []}}]}),
    ok = application:start(storefront),
    persistent_term:get(port).

open_ledger() ->
    {ok, _} = gen_server:start({local, ledger}, ?MODULE, ledger, []),
    ok.

visit(Port, Customers) ->
    lists:foreach(fun(_) -> spawn(fun() -> browse(connect(Port)) end) end, lists:seq(1, Customers)).

connect(Port) ->
    {ok, Socket} = gen_tcp:connect({127, 0, 0, 1}, Port, [binary, {packet, line}, {active, false}]),
    Socket.

browse(Socket) ->
    Route = element(rand:uniform(4), {"prices", "prices", "products", "orders"}),
    ok = gen_tcp:send(Socket, [Route, " ", integer_to_list(rand:uniform(?PRODUCTS)), "\n"]),
    {ok, _} = gen_tcp:recv(Socket, 0),
    timer:sleep(rand:uniform(50)),
    browse(Socket).

start(_, _) -> supervisor:start_link({local, storefront_sup}, ?MODULE, supervisor).

stop(_) -> ok.

start_listener() ->
    {ok, Listener} = gen_tcp:listen(0, [binary, {ip, loopback}, {packet, line}, {active, false}, {backlog, 64}]),
    {ok, Port} = inet:port(Listener),
    persistent_term:put(port, Port),
    {ok, proc_lib:spawn_link(fun() -> accept(Listener) end)}.

accept(Listener) ->
    {ok, Socket} = gen_tcp:accept(Listener),
    proc_lib:spawn(fun() -> serve(Socket) end),
    accept(Listener).

serve(Socket) ->
    case gen_tcp:recv(Socket, 0) of
        {ok, Line} ->
            [Route, Id] = binary:split(Line, [<<" ">>, <<"\n">>], [global, trim]),
            ok = gen_tcp:send(Socket, [respond(Route, binary_to_integer(Id)), "\n"]),
            serve(Socket);
        {error, _} ->
            ok
    end.

%% With the events that Bandit and Plug emit.
respond(Route, Id) ->
    Conn = #{method => case Route of <<"orders">> -> <<"POST">>; _ -> <<"GET">> end},
    Dispatch = #{conn => Conn, route => <<"/", Route/binary, "/:id">>},
    telemetry:span([bandit, request], #{conn => Conn}, fun() ->
        Body = telemetry:span([plug, router_dispatch], Dispatch, fun() -> {render(route(Route, Id)), Dispatch} end),
        {Body, #{conn => Conn#{status => 200}}}
    end).

route(<<"prices">>, Id) ->
    [gen_server:call(price_cache, {get, Id})];
route(<<"products">>, Id) ->
    [find_product(?PRODUCTS - (Id + Step) rem 9000) || Step <- lists:seq(1, 80)];
route(<<"orders">>, Id) ->
    ok = gen_server:call(inventory, {reserve, Id}),
    ok = gen_server:call(persistent_term:get(ledger), {post, Id}),
    gen_server:cast(audit_log, {note, binary:copy(<<Id:32>>, 16000)}),
    ets:insert(sessions, {Id rem 300, lists:seq(1, 100)}),
    [Id].

find_product(Id) ->
    case has(hot_function) of
        true -> {_, Price} = lists:keyfind(Id, 1, persistent_term:get(products)), Price;
        false -> map_get(Id, persistent_term:get(products_by_id))
    end.

render(Numbers) ->
    Rows = lists:sort([erlang:phash2({Number, Row}) || Number <- lists:sublist(Numbers, 3), Row <- lists:seq(1, 300)]),
    integer_to_list(checksum(lists:sum(Rows), 8000)).

checksum(Sum, 0) -> Sum;
checksum(Sum, Steps) -> checksum((Sum * 31 + Steps) rem 1000003, Steps - 1).

has(Fault) -> persistent_term:get(fault) =:= Fault.

init(supervisor) ->
    sessions = ets:new(sessions, [named_table, public]),
    Servers = [
        #{id => Name, start => {gen_server, start_link, [{local, Name}, ?MODULE, Name, []]}}
     || Name <- [price_cache, inventory, audit_log]
    ],
    {ok, {#{}, Servers ++ [#{id => listener, start => {?MODULE, start_listener, []}}]}};
init(price_cache) ->
    {ok, 0};
init(_) ->
    {ok, []}.

handle_call({get, Id}, _, Count) ->
    _ = [refresh_prices() || Count rem 70 =:= 69, has(slow_route)],
    {reply, Id, Count + 1};
handle_call({reserve, Id}, _, State) ->
    _ = [checksum(Id, 4000000) || has(bottleneck)],
    {reply, ok, State};
handle_call({post, _}, _, State) ->
    {reply, ok, State}.

handle_cast({note, Entry}, Entries) ->
    {noreply, remember(Entry, Entries)}.

remember(Entry, Entries) ->
    case has(leak) of
        true -> [Entry | Entries];
        false -> [byte_size(Entry)]
    end.

refresh_prices() ->
    timer:sleep(60),
    refreshed.
