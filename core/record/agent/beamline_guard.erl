%% The first of our modules on a node, and the last to go. Its process holds the lease, and knows
%% how to undo every change that the agent makes. It never sends to Beamline, so nothing can
%% suspend it.
-module(beamline_guard).
-export([
    boot/3,
    attach/3,
    unpack/1,
    parse_settings/1,
    on_end/1,
    undo/0,
    start/1,
    start_helper/1,
    helpers/0,
    clean/0,
    unload/1,
    adopt/1,
    holder/0
]).
-export_type([parts/0]).

%% The agent's modules and its NIF library, by name.
-type parts() :: #{atom() => binary()}.

%% `next' is the latest switch that has been asked for, for which the agent may have to end.
-record(watch, {
    agent :: pid(),
    settings :: beamline_agent:settings(),
    ticks = 0 :: non_neg_integer(),
    node = running :: running | stopping,
    next = none :: {switch, beamline_agent:settings()} | none
}).

-define(TICK_MS, 500).
%% Counted in ticks, not time, so that a VM that was itself stopped does not blame Beamline.
-define(LEASE_TICKS, 12).
-define(SHUTDOWN_MS, 30000).
%% For our own processes to end.
-define(GRACE_MS, 50).
%% Purging a module wakes every process, and stalls each for as long as it takes to search its
%% heap. So a larger node keeps our modules, idle, for the next recording.
-define(MOST_PROCESSES_TO_PURGE, 5000).
-define(MOST_HEAP_BYTES_TO_PURGE, 32000000).

%% In the VM of a recorded command. `Booting' waits until recording has begun.
-spec boot(gen_tcp:socket(), binary(), pid()) -> boolean().
boot(Socket, Bundle, Booting) ->
    {Settings, Parts} = unpack(Bundle),
    {ok, Pool} = gen_tcp:recv(Socket, 0),
    ok = inet:setopts(Socket, [{active, true}]),
    run({socket, Socket}, Settings#{pool => binary_to_list(Pool), booting => Booting}, Parts).

-spec attach(pid(), beamline_agent:settings(), parts()) -> boolean().
attach(Relay, Settings, Parts) ->
    group_leader(whereis(init), self()),
    _ = monitor(process, Relay),
    run({relay, Relay}, Settings, Parts).

-spec run(beamline_link:transport(), beamline_agent:settings(), parts()) -> boolean().
run(Transport, Settings, Parts) ->
    try
        register(?MODULE, self())
    catch
        error:badarg -> exit(busy)
    end,
    #{holder := Holder, takes_guests := TakesGuests} = Settings,
    put(holder, {Holder, os:system_time(second), TakesGuests}),
    _ = process_flag(priority, max),
    _ = process_flag(trap_exit, true),
    Modules = [
        Module
     || Module <- maps:keys(Parts),
        lists:prefix("beamline_", atom_to_list(Module))
    ],
    lists:foreach(fun(Module) -> load(Module, map_get(Module, Parts)) end, Modules),
    join_kernel(),
    _ = erlang:send_after(?TICK_MS, self(), tick),
    case run_agent(Transport, Settings, Modules, Parts) of
        running -> unload(Modules);
        stopping -> false
    end.

%% Who is recording this node, since when, and whether others can have copies of its frames.
-spec holder() -> {binary(), integer(), boolean()} | undefined.
holder() ->
    {dictionary, Entries} = process_info(whereis(?MODULE), dictionary),
    proplists:get_value(holder, Entries).

%% Gives the state of the node, once the last agent has ended and all is undone.
-spec run_agent(beamline_link:transport(), beamline_agent:settings(), [module()], parts()) ->
    running | stopping.
run_agent(Transport, Settings, Modules, Parts) ->
    Guests = [Guest || Guest <- recall(guests), lists:member(node(Guest), nodes(connected))],
    put(guests, Guests),
    {Agent, Monitor} = start(fun() ->
        beamline_agent:run(Transport, Settings#{modules => Modules, guests => Guests}, Parts)
    end),
    Ending = watch(#watch{agent = Agent, settings = Settings}),
    %% Its `DOWN' could otherwise come late, and be taken for the end of the next agent.
    demonitor(Monitor, [flush]),
    exit(Agent, kill),
    collect(Agent),
    clean(),
    case Ending of
        {switch, Next} -> run_agent(Transport, Next, Modules, Parts);
        Node -> Node
    end.

%% An earlier recording may have left it, in this version or another.
-spec load(module(), binary()) -> ok.
load(Module, Beam) ->
    case
        erlang:module_loaded(Module) andalso
            beam_lib:md5(Beam) =:= {ok, {Module, Module:module_info(md5)}}
    of
        true ->
            ok;
        false ->
            {module, _} = code:load_binary(Module, "beamline", Beam),
            ok
    end.

%% init:stop/0 and init:restart/0 kill processes without warning, but the kernel first waits for
%% its own children. As one of those, the guard has time to finish and to undo its changes.
-spec join_kernel() -> ok.
join_kernel() ->
    Child = #{
        id => {?MODULE, self()},
        start => {?MODULE, adopt, [self()]},
        restart => temporary,
        shutdown => ?SHUTDOWN_MS,
        modules => []
    },
    {Joiner, Monitor} =
        spawn_monitor(fun() -> catch supervisor:start_child(kernel_safe_sup, Child) end),
    receive
        {'DOWN', Monitor, _, _, _} -> ok
    after ?TICK_MS ->
        demonitor(Monitor, [flush]),
        exit(Joiner, kill),
        ok
    end.

%% Runs in the supervisor.
-spec adopt(pid()) -> {ok, pid()}.
adopt(Guard) ->
    link(Guard),
    {ok, Guard}.

%% Each entry is a name and its bytes. The one named `settings' is the text of a map.
-spec unpack(binary()) -> {beamline_agent:settings(), parts()}.
unpack(Bundle) ->
    Entries = [
        {binary_to_atom(Name), Bytes}
     || <<NameSize, Name:NameSize/binary, Size:32, Bytes:Size/binary>> <= Bundle
    ],
    {Text, Parts} = maps:take(settings, maps:from_list(Entries)),
    {parse_settings(Text), Parts}.

-spec parse_settings(binary()) -> beamline_agent:settings().
parse_settings(Text) ->
    {ok, Tokens, _} = erl_scan:string(unicode:characters_to_list(Text)),
    {ok, Settings} = erl_parse:parse_term(Tokens),
    Settings.

%% Until the agent ends, the lease runs out or the connection goes.
-spec watch(#watch{}) -> running | stopping | {switch, beamline_agent:settings()}.
watch(#watch{ticks = ?LEASE_TICKS, node = Node}) ->
    Node;
watch(#watch{agent = Agent, ticks = Ticks, node = Node, next = Next} = Watch) ->
    receive
        tick ->
            _ = erlang:send_after(?TICK_MS, self(), tick),
            watch(Watch#watch{ticks = Ticks + 1});
        {tcp, _, <<"S">>} ->
            Agent ! stop,
            watch(Watch#watch{ticks = 0, next = none});
        {tcp, _, _Heartbeat} ->
            watch(Watch#watch{ticks = 0});
        {switch, Settings} = Switch ->
            Agent ! Switch,
            watch(Watch#watch{next = Switch, settings = Settings});
        %% A guest needs the frames from their start.
        {join, Guest} ->
            put(guests, [Guest | recall(guests)]),
            Agent ! restart,
            watch(Watch#watch{next = {switch, Watch#watch.settings}});
        {remember, Key, Value} ->
            put(Key, Value),
            watch(Watch);
        {'EXIT', _Kernel, shutdown} ->
            Agent ! shutdown,
            watch(Watch#watch{node = stopping, next = none});
        {ended, {switch, _}} when Next =/= none ->
            Next;
        _Ended ->
            Node
    end.

%% Takes all that the agent has left to say.
-spec collect(pid()) -> ok.
collect(Agent) ->
    Monitor = monitor(process, Agent),
    receive
        {'DOWN', Monitor, _, _, _} -> ok
    end,
    collect_rest().

-spec collect_rest() -> ok.
collect_rest() ->
    receive
        {remember, Key, Value} ->
            put(Key, Value),
            collect_rest()
    after 0 -> ok
    end.

%% Both the guard and the agent remember, so that either can clean up when the other is killed.
-spec remember(undos | last_undos | helpers, list()) -> ok.
remember(Key, Value) ->
    put(Key, Value),
    case whereis(?MODULE) of
        Guard when is_pid(Guard), Guard =/= self() ->
            Guard ! {remember, Key, Value},
            ok;
        _ ->
            ok
    end.

-spec recall(undos | last_undos | helpers | guests) -> list().
recall(Key) ->
    case get(Key) of
        undefined -> [];
        Value -> Value
    end.

%% To be called before the change that the function reverses. It may be run twice. One that is
%% tagged `last' waits until all has been sent.
-spec on_end(fun(() -> term()) | {last, fun(() -> term())}) -> ok.
on_end({last, Undo}) -> remember(last_undos, [Undo | recall(last_undos)]);
on_end(Undo) -> remember(undos, [Undo | lists:delete(Undo, recall(undos))]).

-spec undo() -> ok.
undo() ->
    undo(undos).

-spec undo(undos | last_undos) -> ok.
undo(Key) ->
    lists:foreach(
        fun(Undo) ->
            try
                Undo()
            catch
                _:_ -> ok
            end
        end,
        recall(Key)
    ),
    remember(Key, []).

%% A fault ends the process quietly, and so stays out of the node's log.
-spec start(fun(() -> term())) -> {pid(), reference()}.
start(Run) ->
    Quiet = fun() ->
        try
            Run()
        catch
            error:Reason:Stack -> exit({Reason, Stack})
        end
    end,
    {_, _} = spawn_opt(Quiet, [monitor, {priority, high}, {message_queue_data, off_heap}]).

%% A helper is killed at the end.
-spec start_helper(fun(() -> term())) -> pid().
start_helper(Run) ->
    {Pid, _} = start(Run),
    remember(helpers, [Pid | helpers()]),
    Pid.

-spec helpers() -> [pid()].
helpers() ->
    recall(helpers).

-spec clean() -> ok.
clean() ->
    undo(),
    %% The question is answered only once the signal has taken effect.
    lists:foreach(fun(Pid) -> exit(Pid, kill) andalso is_process_alive(Pid) end, helpers()),
    remember(helpers, []),
    undo(last_undos).

%% It ends in a tail call, since the purge would kill a process that still ran this module.
-spec unload([module()]) -> boolean().
unload(Modules) ->
    receive
    after ?GRACE_MS -> ok
    end,
    case is_small_node() of
        true ->
            lists:foreach(
                fun(Module) ->
                    code:delete(Module),
                    code:purge(Module)
                end,
                Modules
            ),
            code:delete(?MODULE),
            code:purge(?MODULE);
        false ->
            false
    end.

-spec is_small_node() -> boolean().
is_small_node() ->
    erlang:system_info(process_count) =< ?MOST_PROCESSES_TO_PURGE andalso
        lists:sum([heap_bytes(Pid) || Pid <- processes()]) =< ?MOST_HEAP_BYTES_TO_PURGE.

-spec heap_bytes(pid()) -> non_neg_integer().
heap_bytes(Pid) ->
    case beamline_process:heap_bytes(Pid) of
        unknown -> ?MOST_HEAP_BYTES_TO_PURGE + 1;
        Bytes -> Bytes
    end.
