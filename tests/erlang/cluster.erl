%% Records real nodes on loopback, each into a file of its own. This node must be distributed, and the others
%% take its arguments. They end when it does, since their standard input closes.
-module(cluster).
-behaviour(gen_server).

-export([main/1, trace/2, serve/2, client/4]).
-export([init/1, handle_call/3, handle_cast/2, handle_info/2, terminate/2, code_change/3]).

-spec main([string()]) -> no_return().
main([Scenario, Folder]) ->
    ok = filelib:ensure_dir(filename:join(Folder, "x")),
    record(Scenario, Folder),
    halt().

%% Calls pass down a chain, so its ends never talk. The last node is on the monotonic clock.
-spec record(string(), string()) -> ok.
record("chain", Folder) ->
    [Middle, Last] = Others = [start(Name) || Name <- ["middle", "last"]],
    Tracers = [tracer(node(), Folder, timestamp), tracer(Middle, Folder, timestamp),
               tracer(Last, Folder, monotonic_timestamp)],
    [Here, AtMiddle, AtLast] = Tracers,
    run(AtLast, fun() -> serve(relay, none) end),
    run(AtMiddle, fun() -> serve(relay, {relay, Last}) end),
    run(Here, fun() ->
        s_group:new_s_group(front, [node(), Middle]),
        s_group:new_s_group(back, Others),
        client({relay, Middle}, 40, 1, 10),
        s_group:remove_nodes(back, [Middle]),
        s_group:delete_s_group(front),
        s_group:add_nodes(back, [node()])
    end),
    AtMiddle ! {trace_new, self()},
    receive done -> ok end,
    run(Here, fun() ->
        register(parent, self()),
        workloads:await([{Child, monitor(process, Child)} || Child <- [spawn(Middle, timer, sleep, [20])]])
    end),
    lists:foreach(fun stop/1, Tracers);
%% The other node is of the release whose erl is in OTHER_ERL, which spells and orders terms in its own way.
record("releases", Folder) ->
    Other = start("other", os:getenv("OTHER_ERL")),
    [Here, There] = Tracers = [tracer(Node, Folder, timestamp) || Node <- [node(), Other]],
    run(There, fun() -> serve(relay, none) end),
    Order = maps:from_list([{Key, self()} || Key <- [zebra, 'blåbär', apple, mango]]),
    run(Here, fun() -> [gen_server:call({relay, Other}, {Order, [N]}) || N <- lists:seq(1, 40)] end),
    lists:foreach(fun stop/1, Tracers);
%% The Cluster sample: two web nodes call shops, which call stores, and a third shop joins halfway.
record("sample", Folder) ->
    [Web2, Shop1, Shop2, Shop3, Store1, Store2] = Others =
        [start(Name) || Name <- ["web2", "shop1", "shop2", "shop3", "store1", "store2"]],
    [Here, AtWeb2 | Rest] = Tracers = [tracer(Node, Folder, timestamp) || Node <- [node() | Others]],
    Servers = [{shop, {store, Store1}}, {shop, {store, Store2}}, {shop, {store, Store2}}, {store, none},
               {store, none}],
    [run(Tracer, fun() -> serve(Name, Next) end) || {Tracer, {Name, Next}} <- lists:zip(Rest, Servers)],
    Visit = fun(Shop, Calls, Pause) -> spawn_monitor(?MODULE, client, [{shop, Shop}, Calls, Pause, 60]) end,
    run(AtWeb2, fun() -> [Visit(Shop2, 250, 9), Visit(Shop1, 60, 19)] end),
    run(Here, fun() ->
        s_group:new_s_group(web, [node(), Web2, Shop1, Shop2]),
        s_group:new_s_group(data, [Shop1, Shop2, Store1, Store2]),
        workloads:await([Visit(Shop1, 300, 2), Visit(Shop2, 100, 9)]),
        s_group:add_nodes(web, [Shop3]),
        s_group:add_nodes(data, [Shop3]),
        workloads:await([Visit(Shop3, 250, 2), Visit(Shop1, 50, 15)]),
        s_group:remove_nodes(web, [Shop1]),
        workloads:await([Visit(Shop3, 250, 2)])
    end),
    lists:foreach(fun stop/1, Tracers).

-spec start(string()) -> node().
start(Name) ->
    start(Name, filename:join([code:root_dir(), "bin", "erl"])).

-spec start(string(), string()) -> node().
start(Name, Erl) ->
    Node = list_to_atom(Name ++ "@127.0.0.1"),
    Arguments = ["-noshell", "+S", "2:2", "-pa", filename:dirname(code:which(?MODULE)), "-name", atom_to_list(Node),
                 "-setcookie", atom_to_list(erlang:get_cookie()), "-kernel", "inet_dist_use_interface",
                 "{127,0,0,1}", "-eval", "io:put_chars(\"up\"), io:get_line(\"\"), halt()"],
    Port = open_port({spawn_executable, Erl}, [{args, Arguments}]),
    receive {Port, {data, "up"}} -> pong = net_adm:ping(Node) after 60000 -> halt(2) end,
    Node.

-spec tracer(node(), string(), atom()) -> pid().
tracer(Node, Folder, Clock) ->
    ok = rpc:call(Node, global, sync, []),
    spawn(Node, ?MODULE, trace, [filename:join(Folder, atom_to_list(Node) ++ ".trc"), Clock]).

%% Only what it runs is traced, and with its modules loaded first, so no path of the machine is in a message.
-spec trace(string(), atom()) -> ok.
trace(File, Clock) ->
    [code:ensure_loaded(Module) || Module <- [s_group, workloads, timer, gen_server, gen, proc_lib, rpc, erpc]],
    Port = (dbg:trace_port(file, File))(),
    erlang:trace_pattern({s_group, '_', '_'}, true, []),
    take_orders(Port, [{tracer, Port}, Clock, send, 'receive', procs, running, scheduler_id, call,
                       garbage_collection, set_on_spawn]).

-spec take_orders(port(), list()) -> ok.
take_orders(Port, Flags) ->
    receive
        {run, From, Fun} ->
            workloads:await([spawn_monitor(fun() -> erlang:trace(self(), true, Flags), Fun() end)]),
            From ! done,
            take_orders(Port, Flags);
        {trace_new, From} ->
            erlang:trace(new, true, Flags),
            From ! done,
            take_orders(Port, Flags);
        {stop, From} ->
            Delivered = erlang:trace_delivered(all),
            receive {trace_delivered, all, Delivered} -> port_close(Port) end,
            From ! done,
            ok
    end.

-spec run(pid(), fun()) -> ok.
run(Tracer, Fun) ->
    Tracer ! {run, self(), Fun},
    receive done -> ok after 60000 -> halt(3) end.

-spec stop(pid()) -> ok.
stop(Tracer) ->
    Tracer ! {stop, self()},
    receive done -> ok after 60000 -> halt(4) end.

-spec serve(atom(), none | {atom(), node()}) -> {ok, pid()}.
serve(Name, Next) ->
    {ok, _} = gen_server:start({local, Name}, ?MODULE, Next, []).

-spec client({atom(), node()}, pos_integer(), non_neg_integer(), pos_integer()) -> ok.
client(Server, Calls, Pause, MostItems) ->
    Order = fun(N) -> {order, lists:seq(1000, 1000 + erlang:phash2(N, MostItems))} end,
    lists:foreach(fun(N) -> gen_server:call(Server, Order(N)), timer:sleep(Pause) end, lists:seq(1, Calls)).

-spec init(State) -> {ok, State}.
init(Next) -> {ok, Next}.

-spec handle_call({atom(), [integer()]}, term(), State) -> {reply, term(), State}.
handle_call({_, Items}, _From, none) -> {reply, {ok, lists:sum(Items)}, none};
handle_call({_, Items}, _From, Next) -> {reply, gen_server:call(Next, {reserve, Items}), Next}.

-spec handle_cast(term(), State) -> {noreply, State}.
handle_cast(_, State) -> {noreply, State}.

-spec handle_info(term(), State) -> {noreply, State}.
handle_info(_, State) -> {noreply, State}.

-spec terminate(term(), term()) -> ok.
terminate(_, _) -> ok.

-spec code_change(term(), State, term()) -> {ok, State}.
code_change(_, State, _) -> {ok, State}.
