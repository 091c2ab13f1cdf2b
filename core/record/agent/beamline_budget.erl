%% Decides when tracing pauses and resumes, so that the recorder keeps to its share of the busiest
%% scheduler's time. It earns credit at a steady rate and pays its costs from that. A burst ends
%% when the credit is used up, and the next begins when it is full again. In a cluster it begins by
%% the wall clock, so that all nodes trace at once and both ends of a message are seen.
-module(beamline_budget).
-export([new/2, spend/2, pay_for_switch/2, paused/1, resume/1]).
-export_type([budget/0, kind/0, costs/0]).

%% What can be paused. Stacks, counters and memory never are.
-type kind() :: events | spans.
-type costs() :: #{events := integer(), spans := integer(), other := integer()}.

%% Times and costs are in nanoseconds. A share is a cost for each nanosecond.
-record(budget, {
    rate :: float(),
    full :: float(),
    credit :: float(),
    %% For what cannot be paused. At most half of the earnings go to that, so bursts never cease.
    owed = 0.0 :: float(),
    time :: integer(),
    %% Of a command, which may end at any moment. So its bursts start short, and grow.
    started = none :: integer() | none,
    %% In a cluster, bursts begin at multiples of this.
    period = none :: pos_integer() | none,
    burst_began :: integer(),
    %% It starts with full credit, and so earns none at the end of a recording.
    earns_until :: integer(),
    event_share = 0.0 :: float(),
    span_share = 0.0 :: float(),
    %% What the last pause, or the start, cost to switch. A burst is saved up for with that.
    switching :: integer(),
    is_first_burst = true :: boolean(),
    paused = [] :: [kind()]
}).
-opaque budget() :: #budget{} | off.

%% The rest is for what cannot be timed: sending the events, the caches that they fill, and reading
%% them where Beamline shares the node's cores.
-define(TIMED_SHARE, 0.5).
%% So long a time's credit makes a burst, but never less than this much.
-define(SAVED_NS, 5.0e9).
-define(LEAST_CREDIT_NS, 1.0e8).
%% A command's first bursts take so long a time's credit.
-define(FIRST_SAVED_NS, 5.0e8).
%% Of the time that a burst is saved up for. It is not round, so that no timer keeps step with it.
-define(PERIOD_SHARE, 1.0537).
%% The shares are of about so long a past.
-define(RECENT_NS, 1.0e8).

%% `Start' is what setting the flags has cost.
-spec new(beamline_agent:settings(), integer()) -> budget().
new(#{budget := off}, _) ->
    off;
new(#{budget := Share, duration := Milliseconds} = Settings, Start) ->
    Rate = ?TIMED_SHARE * Share,
    Duration = Milliseconds * 1000000,
    Full = min(max(Rate * ?SAVED_NS, ?LEAST_CREDIT_NS), Rate * Duration),
    Now = erlang:monotonic_time(),
    Budget = #budget{
        rate = Rate,
        full = Full,
        credit = Full,
        time = Now,
        burst_began = Now,
        earns_until = Now + Duration - round(Full / Rate),
        switching = Start
    },
    case {Settings, nodes()} of
        {#{booting := _}, _} ->
            Budget#budget{started = Now, credit = min(Full, Rate * ?FIRST_SAVED_NS)};
        {_, []} ->
            Budget;
        _ ->
            Budget#budget{period = max(round(?PERIOD_SHARE * Full / Rate), 1)}
    end.

%% The credit with which the next burst begins.
-spec burst_credit(#budget{}) -> float().
burst_credit(#budget{time = Now, earns_until = Until, full = Full}) when Now >= Until ->
    Full / 3;
burst_credit(#budget{started = none, full = Full}) ->
    Full;
burst_credit(#budget{started = Started, time = Now, rate = Rate, full = Full}) ->
    min(Full, Rate * max(?FIRST_SAVED_NS, (Now - Started) / 3)).

%% Takes the costs since the last call, and says what to do.
-spec spend(costs(), budget()) -> {go_on | {pause, [kind()]} | resume, budget()}.
spend(_, off) ->
    {go_on, off};
spend(#{events := Events, spans := Spans, other := Other}, #budget{time = Since} = Budget) ->
    Now = erlang:monotonic_time(),
    Earned = Budget#budget.rate * max(min(Now, Budget#budget.earns_until) - Since, 0),
    Owed = min(Budget#budget.owed + Other, Budget#budget.full),
    Paid = min(Owed, Earned / 2),
    Recent = fun(Share, Cost) -> (Share * ?RECENT_NS + Cost) / (?RECENT_NS + Now - Since) end,
    decide(Since, Budget#budget{
        credit = Budget#budget.credit + Earned - Events - Spans - Paid,
        owed = Owed - Paid,
        time = Now,
        event_share = Recent(Budget#budget.event_share, Events),
        span_share = Recent(Budget#budget.span_share, Spans)
    }).

%% Where tracing costs little, a pause would save less than its switching takes.
-spec decide(Since :: integer(), #budget{}) -> {go_on | {pause, [kind()]} | resume, budget()}.
decide(_, #budget{paused = [], credit = Credit, rate = Rate, full = Full} = Budget) ->
    #budget{event_share = Events, span_share = Spans} = Budget,
    case Credit < 0 andalso Events + Spans > Rate / 2 of
        true -> pause([events || Events > Rate / 8] ++ costly_spans(Budget), Budget);
        false -> {go_on, Budget#budget{credit = max(min(Credit, Full), -Full)}}
    end;
decide(Since, #budget{paused = Paused} = Budget) ->
    case is_burst_due(Since, Budget) of
        true -> {resume, Budget};
        false -> pause(costly_spans(Budget) -- Paused, Budget)
    end.

-spec is_burst_due(Since :: integer(), #budget{}) -> boolean().
is_burst_due(_, #budget{period = none, credit = Credit, switching = Switching} = Budget) ->
    Credit >= burst_credit(Budget) + Switching;
is_burst_due(Since, #budget{period = Period, time = Now, credit = Credit} = Budget) ->
    Offset = erlang:time_offset(),
    (Now + Offset) div Period > (Since + Offset) div Period andalso
        Now - Budget#budget.burst_began >= Period / ?PERIOD_SHARE andalso
        Credit >= burst_credit(Budget) / 4 + Budget#budget.switching.

%% They have to leave enough for the events to have their bursts.
-spec costly_spans(#budget{}) -> [kind()].
costly_spans(#budget{span_share = Spans, rate = Rate}) ->
    [spans || Spans > Rate * 0.6].

-spec pause([kind()], #budget{}) -> {go_on | {pause, [kind()]}, budget()}.
pause([], Budget) ->
    {go_on, Budget};
pause(Kinds, #budget{is_first_burst = true, credit = Credit, switching = Start} = Budget) ->
    pause(Kinds, Budget#budget{is_first_burst = false, credit = Credit - Start});
pause(Kinds, #budget{paused = Paused} = Budget) ->
    {{pause, Kinds}, Budget#budget{paused = Kinds ++ Paused}}.

-spec resume(budget()) -> budget().
resume(off) ->
    off;
resume(#budget{time = Now} = Budget) ->
    Budget#budget{paused = [], burst_began = Now, event_share = 0.0, span_share = 0.0}.

-spec pay_for_switch(integer(), budget()) -> budget().
pay_for_switch(_, off) ->
    off;
pay_for_switch(Cost, #budget{credit = Credit} = Budget) ->
    Budget#budget{credit = Credit - Cost, switching = Cost}.

-spec paused(budget()) -> [kind()].
paused(off) -> [];
paused(#budget{paused = Paused}) -> Paused.
