%% The first of our modules on a node, and the last to go. Its process holds the lease and knows how to undo
%% every change that the agent makes. It never sends to Beamline, so nothing can suspend it.
-module(beamline_guard).
-export([boot/3, attach/3, unpack/1, on_end/1, undo/0, start_helper/1, helpers/0, clean/0, unload/1]).
-export_type([parts/0]).

-type parts() :: #{atom() => binary()}.

-define(TICK_MS, 500).
%% Counted in ticks, not time, so that a VM that was itself stopped does not blame Beamline.
-define(LEASE_TICKS, 12).
%% For callbacks that were under way on dirty schedulers when tracing stopped.
-define(GRACE_MS, 50).
%% Purging a module interrupts every process. A larger node keeps all but the NIF's, for the next recording.
-define(MOST_PROCESSES_TO_PURGE, 5000).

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
    try register(?MODULE, self()) catch error:badarg -> exit(busy) end,
    _ = process_flag(priority, max),
    Modules = [Module || Module <- maps:keys(Parts), lists:prefix("beamline_", atom_to_list(Module)),
                         Module =/= beamline_tracer],
    _ = [load(Module, map_get(Module, Parts)) || Module <- Modules],
    Loaded = [beamline_tracer | Modules],
    Agent = start(fun() -> beamline_agent:run(Transport, Settings#{modules => Loaded}, Parts) end),
    _ = erlang:send_after(?TICK_MS, self(), tick),
    watch(Agent, 0),
    exit(Agent, kill),
    _ = monitor(process, Agent),
    collect(Agent),
    clean(),
    unload(Loaded).

-spec load(module(), binary()) -> term().
load(Module, Beam) ->
    erlang:module_loaded(Module) andalso beam_lib:md5(Beam) =:= {ok, {Module, Module:module_info(md5)}} orelse
        code:load_binary(Module, "beamline", Beam).

%% Each entry is a name and its bytes. The one named `settings' is the text of a map.
-spec unpack(binary()) -> {beamline_agent:settings(), parts()}.
unpack(Bundle) ->
    {Text, Parts} = maps:take(settings, maps:from_list([{binary_to_atom(Name), Bytes} ||
        <<NameSize, Name:NameSize/binary, Size:32, Bytes:Size/binary>> <= Bundle])),
    {ok, Tokens, _} = erl_scan:string(unicode:characters_to_list(Text)),
    {ok, Settings} = erl_parse:parse_term(Tokens),
    {Settings, Parts}.

-spec watch(pid(), non_neg_integer()) -> ok.
watch(_, ?LEASE_TICKS) ->
    ok;
watch(Agent, Ticks) ->
    receive
        tick -> _ = erlang:send_after(?TICK_MS, self(), tick), watch(Agent, Ticks + 1);
        {tcp, _, <<"S">>} -> Agent ! stop, watch(Agent, 0);
        {tcp, _, _} -> watch(Agent, 0);
        {remember, Key, Value} -> put(Key, Value), watch(Agent, Ticks);
        _Ended -> ok
    end.

-spec collect(pid()) -> ok.
collect(Agent) ->
    receive
        {remember, Key, Value} -> put(Key, Value), collect(Agent);
        {'DOWN', _, process, Agent, _} -> ok
    end.

%% Both the guard and the agent remember, so that either can clean up when the other is killed.
-spec remember(undos | helpers, list()) -> ok.
remember(Key, Value) ->
    put(Key, Value),
    _ = [Guard ! {remember, Key, Value} || Guard <- [whereis(?MODULE)], is_pid(Guard), Guard =/= self()],
    ok.

-spec recall(undos | helpers) -> list().
recall(Key) ->
    case get(Key) of undefined -> []; Value -> Value end.

%% To be called before the change that `Undo' reverses. It may be run twice.
-spec on_end(fun(() -> term())) -> ok.
on_end(Undo) ->
    remember(undos, [Undo | recall(undos)]).

-spec undo() -> ok.
undo() ->
    lists:foreach(fun(Undo) -> try Undo() catch _:_ -> ok end end, recall(undos)),
    remember(undos, []).

%% A fault ends the process quietly, and so stays out of the node's log.
-spec start(fun(() -> term())) -> pid().
start(Run) ->
    Quiet = fun() -> try Run() catch error:Reason:Stack -> exit({Reason, Stack}) end end,
    {Pid, _} = spawn_opt(Quiet, [monitor, {priority, high}, {message_queue_data, off_heap}]),
    Pid.

-spec start_helper(fun(() -> term())) -> pid().
start_helper(Run) ->
    Pid = start(Run),
    remember(helpers, [Pid | helpers()]),
    Pid.

-spec helpers() -> [pid()].
helpers() ->
    recall(helpers).

-spec clean() -> ok.
clean() ->
    undo(),
    lists:foreach(fun(Pid) -> exit(Pid, kill) end, helpers()).

%% It ends in a tail call, since the purge would kill a process that still ran this module.
-spec unload([module()]) -> boolean().
unload(Modules) ->
    receive after ?GRACE_MS -> ok end,
    IsSmall = erlang:system_info(process_count) =< ?MOST_PROCESSES_TO_PURGE,
    _ = [code:delete(Module) andalso code:purge(Module) || Module <- Modules, IsSmall orelse Module =:= beamline_tracer],
    IsSmall andalso code:delete(?MODULE) andalso code:purge(?MODULE).
