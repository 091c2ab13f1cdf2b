%% Finds the processes whose events do not come: those that are sensitive, and before OTP 27 those
%% whose flags another tool has cleared. Their states are then unknown, rather than waiting.
-module(beamline_unseen).
-export([prepare/1, is_cleared/1, count_switch/1, run/3]).
-export_type([unseen/0]).

%% The flags are as process_info/2 gives them, which is as bits of the VM's choosing.
-record(unseen, {
    canary :: pid(),
    running :: integer(),
    sensitive :: integer(),
    is_shared :: boolean(),
    %% How often the budget has had the flags taken off or put back. It is odd while they are off.
    switches = atomics:new(1, []) :: atomics:atomics_ref()
}).
-opaque unseen() :: #unseen{}.

-define(SHORTEST_INTERVAL_MS, 500).
-define(REST_PER_ROUND, 100).

%% The canary is a process of ours that is traced and never runs. It must be started before new
%% processes are traced.
-spec prepare(beamline_trace:trace()) -> unseen().
prepare(Trace) ->
    Canary = beamline_guard:start_helper(fun() ->
        receive
            stop -> ok
        end
    end),
    Plain = beamline_trace:flag_bits(Canary),
    _ = beamline_trace:set(Trace, Canary, true, [running]),
    Before = beamline_trace:flag_bits(self()),
    _ = process_flag(sensitive, true),
    Sensitive = beamline_trace:flag_bits(self()) bxor Before,
    _ = process_flag(sensitive, false),
    #unseen{
        canary = Canary,
        running = beamline_trace:flag_bits(Canary) band bnot Plain,
        sensitive = Sensitive,
        is_shared = beamline_trace:is_shared(Trace)
    }.

%% As by another tool's erlang:trace(all, false, [all]).
-spec is_cleared(unseen()) -> boolean().
is_cleared(#unseen{canary = Canary, running = Running}) ->
    beamline_trace:flag_bits(Canary) band Running =/= Running.

%% Before the flags are taken off, and after they have been put back.
-spec count_switch(unseen() | undefined) -> ok.
count_switch(undefined) -> ok;
count_switch(#unseen{switches = Switches}) -> atomics:add(Switches, 1, 1).

-spec run(beamline_agent:context(), unseen(), beamline_agent:settings()) -> no_return().
run(Context, Unseen, Settings) ->
    loop(Context, Unseen, Settings, erlang:monotonic_time()).

-spec loop(beamline_agent:context(), unseen(), beamline_agent:settings(), integer()) -> no_return().
loop(
    #{link := Link, scanner := Scanner, selection := Selection} = Context, Unseen, Settings, Since
) ->
    Time = erlang:monotonic_time(),
    Scan = fun(Send, Batch) -> scan(Selection, Unseen, Since, Send, Batch) end,
    {Work, _} = beamline_scanner:run(Scanner, fun() -> beamline_link:batches(Link, Scan) end),
    Rest = max(?SHORTEST_INTERVAL_MS, ?REST_PER_ROUND * Work div 1000000),
    loop(Context, Unseen, beamline_samplers:sleep(Rest, Settings), Time).

%% Each was still seen at the last scan, or has been told of already.
-spec scan(beamline_select:selection(), unseen(), integer(), beamline_link:add(), term()) -> term().
scan(Selection, #unseen{running = Running, sensitive = Sensitive} = Unseen, Since, Send, Batch) ->
    Switches = atomics:get(Unseen#unseen.switches, 1),
    MayBeCleared =
        Unseen#unseen.is_shared andalso beamline_select:is_everyone(Selection) andalso
            not is_cleared(Unseen) andalso Switches rem 2 =:= 0,
    IsUnseen = fun
        ({trace, Flags}) when Flags band Sensitive =/= 0 ->
            true;
        ({trace, Flags}) when MayBeCleared, Flags band Running =:= 0 ->
            atomics:get(Unseen#unseen.switches, 1) =:= Switches;
        (_) ->
            false
    end,
    Check = fun(Pid, Acc) ->
        case IsUnseen(process_info(Pid, trace)) of
            true ->
                Now = erlang:monotonic_time(),
                Send({event, Now, undefined, {Pid, unseen, Now - Since}}, Acc);
            false ->
                Acc
        end
    end,
    beamline_select:fold(Check, Batch, Selection).
