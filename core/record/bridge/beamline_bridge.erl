%% A hidden node that Beamline starts, here or at the far end of --via. It connects to the nodes
%% and starts a relay for each. It listens nowhere: Beamline's frames come on standard input, and
%% its own leave on descriptor 3.
-module(beamline_bridge).
-export([boot/3]).

-record(bridge, {
    input :: port(),
    pipe :: beamline_pipe:pipe(),
    targets :: map(),
    settings :: beamline_agent:settings(),
    parts :: beamline_guard:parts(),
    %% The process that is looking for nodes, if one is.
    search :: pid() | undefined,
    relays = #{} :: #{pid() => {node(), beamline_pipe:channel()}},
    %% Nodes that are not tried again before that time.
    resting = #{} :: #{node() => integer()},
    next_channel = 1 :: beamline_pipe:channel(),
    is_stopping = false :: boolean()
}).

-define(OWN_MODULES, [
    beamline_epmd, beamline_pipe, beamline_reach, beamline_relay, beamline_scout
]).
%% With no word from Beamline for so long, the pipe has stalled.
-define(SILENCE_MS, 20000).
-define(SEARCH_EVERY_MS, 2000).
-define(REST_MS, 60000).

-spec boot(port(), binary(), scout | bridge) -> no_return().
boot(Input, Bundle, Job) ->
    ok = logger:set_primary_config(level, none),
    {#{bridge := Targets} = Settings, Parts} = load(Bundle),
    case Job of
        scout ->
            beamline_scout:print_flags(Targets);
        bridge ->
            Bridge = #bridge{
                input = Input,
                pipe = beamline_pipe:open(map_get(compresses, Targets)),
                targets = Targets,
                settings = maps:remove(bridge, Settings),
                parts = maps:without(?OWN_MODULES, Parts)
            },
            loop(
                search(
                    fun() -> beamline_reach:connect(beamline_scout:complete(Targets)) end, Bridge
                )
            )
    end.

%% The guard is loaded here only to unpack the rest.
-spec load(binary()) -> {beamline_agent:settings(), beamline_guard:parts()}.
load(Bundle) ->
    Entries = [
        {binary_to_atom(Name), Bytes}
     || <<NameSize, Name:NameSize/binary, Size:32, Bytes:Size/binary>> <= Bundle
    ],
    Load = fun(Module) ->
        code:load_binary(Module, "beamline", proplists:get_value(Module, Entries))
    end,
    lists:foreach(Load, [beamline_guard | ?OWN_MODULES]),
    beamline_guard:unpack(Bundle).

%% In a process of its own, so that a node that is slow to answer holds up no heartbeat.
-spec search(fun(() -> beamline_reach:found()), #bridge{}) -> #bridge{}.
search(Find, Bridge) ->
    Main = self(),
    {Search, _} = spawn_monitor(fun() ->
        try
            Main ! {found, Find()}
        catch
            throw:{refuse, Cause} -> Main ! {refused, Cause}
        end
    end),
    Bridge#bridge{search = Search}.

-spec loop(#bridge{}) -> no_return().
loop(#bridge{search = undefined, relays = Relays} = Bridge) when map_size(Relays) =:= 0 ->
    finish(Bridge);
loop(#bridge{input = Input, search = Search} = Bridge) ->
    receive
        {Input, {data, Frame}} ->
            loop(take_command(Frame, Bridge));
        {found, Found} ->
            plan_search(Bridge),
            loop(lists:foldl(fun start_relay/2, Bridge, Found));
        {search, Find} ->
            loop(search(Find, Bridge));
        {refused, Cause} ->
            fail(Cause, Bridge);
        {'DOWN', _, _, Search, normal} ->
            loop(Bridge#bridge{search = undefined});
        {'DOWN', _, _, Search, _} ->
            fail("The connection to the nodes could not be set up.", Bridge);
        {'DOWN', _, _, Relay, Reason} ->
            loop(end_relay(Relay, Reason, Bridge));
        _Closed ->
            erlang:halt(0, [{flush, false}])
    after ?SILENCE_MS ->
        erlang:halt(0, [{flush, false}])
    end.

%% A watch takes in the nodes that join or come back.
-spec plan_search(#bridge{}) -> ok.
plan_search(#bridge{targets = #{keeps_looking := true}}) ->
    _ = erlang:send_after(?SEARCH_EVERY_MS, self(), {search, fun beamline_reach:look_again/0}),
    ok;
plan_search(_) ->
    ok.

-spec take_command(binary(), #bridge{}) -> #bridge{}.
take_command(<<"S">>, #bridge{relays = Relays}) when map_size(Relays) =:= 0 ->
    halt();
take_command(<<"C", Text/binary>>, Bridge) ->
    Settings = maps:remove(bridge, beamline_guard:parse_settings(Text)),
    tell_relays({switch, Settings}, Bridge#bridge{settings = Settings});
take_command(<<"Q", Channel:32>>, #bridge{relays = Relays} = Bridge) ->
    _ = [exit(Relay, kill) || {Relay, {_, Own}} <- maps:to_list(Relays), Own =:= Channel],
    Bridge;
take_command(Heartbeat, Bridge) ->
    tell_relays({heartbeat, Heartbeat}, Bridge#bridge{is_stopping = Heartbeat =:= <<"S">>}).

-spec tell_relays(term(), #bridge{}) -> #bridge{}.
tell_relays(Message, #bridge{relays = Relays} = Bridge) ->
    maps:foreach(fun(Relay, _) -> Relay ! Message end, Relays),
    Bridge.

-spec start_relay({node(), beamline_reach:state()}, #bridge{}) -> #bridge{}.
start_relay({Node, State}, #bridge{relays = Relays, next_channel = Channel} = Bridge) ->
    #bridge{pipe = Pipe, targets = Targets, settings = Settings, parts = Parts} = Bridge,
    Now = erlang:monotonic_time(millisecond),
    case
        Bridge#bridge.is_stopping orelse lists:keymember(Node, 1, maps:values(Relays)) orelse
            maps:get(Node, Bridge#bridge.resting, Now) > Now
    of
        true ->
            Bridge;
        false ->
            {Relay, _} = spawn_monitor(fun() ->
                beamline_relay:run({Pipe, Channel}, {Node, State}, Targets, Settings, Parts)
            end),
            Bridge#bridge{relays = Relays#{Relay => {Node, Channel}}, next_channel = Channel + 1}
    end.

-spec end_relay(pid(), term(), #bridge{}) -> #bridge{}.
end_relay(Relay, Reason, #bridge{relays = Relays, resting = Resting} = Bridge) ->
    {{Node, Channel}, Others} = maps:take(Relay, Relays),
    beamline_pipe:post({Bridge#bridge.pipe, Channel}, <<"Q">>),
    Until = erlang:monotonic_time(millisecond) + ?REST_MS,
    Bridge#bridge{
        relays = Others,
        resting =
            case Reason of
                gave_up -> Resting#{Node => Until};
                _ -> maps:remove(Node, Resting)
            end
    }.

-spec fail(unicode:chardata(), #bridge{}) -> no_return().
fail(Cause, #bridge{pipe = Pipe} = Bridge) ->
    beamline_pipe:post({Pipe, 0}, [$F, unicode:characters_to_binary(Cause)]),
    finish(Bridge).

-spec finish(#bridge{}) -> no_return().
finish(#bridge{pipe = Pipe}) ->
    beamline_pipe:close(Pipe, ?SILENCE_MS),
    erlang:halt(0, [{flush, false}]).
